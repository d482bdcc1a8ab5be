% Three generations of two families.
parent(ann,bob). parent(ann,cat). parent(abe,bob). parent(abe,cat).
parent(bob,dan). parent(bob,eve). parent(bea,dan). parent(bea,eve).
parent(cat,fay). parent(carl,fay).
parent(gus,bea). parent(gil,carl).
parent(dan,hal). parent(fay,ivy).

female(ann;bea;cat;eve;fay;ivy).
male(abe;bob;carl;dan;gil;gus;hal).
