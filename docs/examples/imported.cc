// The same API as a module, for sources that the rule cc_module builds.

#include <complex>

import morpho;

int main() {
  std::complex<float> data[] = {1, 2};
  const auto plan = morpho::Plan::Create({.shape = {2}, .in_place = true});
  return plan.ok() && plan->Execute(data, data).ok() && data[0] == 3.0F ? 0 : 1;
}
