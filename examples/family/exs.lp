pos(grandparent(ann,dan)). pos(grandparent(ann,fay)). pos(grandparent(abe,eve)).
pos(grandparent(gus,dan)). pos(grandparent(gil,fay)). pos(grandparent(bob,hal)).
pos(grandparent(cat,ivy)). pos(grandparent(bea,hal)).

neg(grandparent(ann,bob)). neg(grandparent(dan,ann)). neg(grandparent(bob,fay)).
neg(grandparent(ann,hal)). neg(grandparent(gus,fay)). neg(grandparent(gil,dan)).
neg(grandparent(cat,hal)). neg(grandparent(eve,ivy)). neg(grandparent(bob,ivy)).
