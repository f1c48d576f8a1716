"""Low-rank tensors over (label, property, word 1 ... word n). Plain torch.

Equation numbers are those of Yu, Dredze, Arora and Gormley, "Embedding Lexical Features via
Low-Rank Tensors".
"""
