pos(grandparent(ann,eve)). pos(grandparent(abe,dan)). pos(grandparent(carl,ivy)).
neg(grandparent(abe,cat)). neg(grandparent(bea,ivy)). neg(grandparent(hal,bob)).
