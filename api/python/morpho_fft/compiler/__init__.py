"""The back end of torch.compile.

`nodes` reads the nodes of Dynamo's graph, `saying` asks which Morpho can say, `regions` groups those,
`operators` runs a region, and `rewriting` puts that in the graph.
"""
