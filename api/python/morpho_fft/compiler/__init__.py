"""The back end of torch.compile.

`nodes` reads the nodes of Dynamo's graph, `saying` asks which of them Morpho can say, `operators`
runs a region of those, and `rewriting` puts the regions in the graph. `fused` puts a fused
function there, under any back end.
"""
