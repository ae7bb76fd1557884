#!/usr/bin/env bash
# Builds and runs the examples in another Bazel workspace, which takes Morpho from a git URL and
# has none of its flags. With gcc, that workspace must be told what it needs.
set -euxo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
environment=$("$root/dev" environment)
work=$(mktemp -d)
bazel() { JAVA_HOME=$environment/lib/jvm "$environment/bin/bazel" --output_base="$work/output" "$@"; }
trap 'bazel clean --expunge; rm -rf "$work"' EXIT

git init --quiet --initial-branch=main "$work/morpho"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -c | tar -C "$work/morpho" -x
git -C "$work/morpho" add --all
git -C "$work/morpho" -c user.name=test -c user.email=test commit --quiet --message=test

cp -R "$root/docs/examples" "$work/user"
cd "$work/user"
# With no network, its own rules_cc and abseil are stand-ins like Morpho's.
cp -R "$root"/tools/{rules_cc,rules_java,environment.bzl} .
cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
load("//:environment.bzl", "abseil_of_environment")

local_repository(name = "rules_cc", path = "rules_cc")
abseil_of_environment(name = "abseil-cpp")
git_repository(name = "morpho", remote = "file://$work/morpho", branch = "main")
END
flags=(--compilation_mode=opt --noenable_bzlmod --override_repository="rules_java_builtin=$PWD/rules_java"
  --repo_env=MORPHO_ENVIRONMENT="$environment")

if bazel build "${flags[@]}" --repo_env=CC=gcc //:c_api 2>gcc.log; then exit 1; fi
grep "needs Clang" gcc.log
bazel test "${flags[@]}" --repo_env=CC="$environment/bin/clang" --test_output=errors //:all
