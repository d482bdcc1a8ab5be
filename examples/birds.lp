% A whole task in one file. The answer needs an exception.
penguin(pingu;percy;pearl).
bird(robin;wren;swift;lark;finch).
bird(X) :- penguin(X).
mammal(otter;badger;stoat).

pos(flies(robin)). pos(flies(wren)). pos(flies(swift)). pos(flies(lark)). pos(flies(finch)).
neg(flies(pingu)). neg(flies(percy)). neg(flies(pearl)).
neg(flies(otter)). neg(flies(badger)). neg(flies(stoat)).
