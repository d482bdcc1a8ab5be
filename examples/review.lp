% Half a policy: nothing says which changes are risky.
merge(C) :- change(C), not risky(C).

change(C) :- edits(C,_).
secret(keys; login; billing).
edits(c1,keys; c2,docs; c3,tests; c3,menu; c4,docs; c5,login; c6,docs; c6,theme; c7,docs; c8,menu;
  c8,tests; c9,tests; c10,login; c11,docs; c12,login; c13,login; c13,keys; c14,theme; c15,keys;
  c16,menu; c17,keys; c18,login; c19,billing; c19,tests; c20,docs; c20,tests; c21,login; c22,login;
  c23,menu; c23,docs; c24,menu; c24,tests; c25,tests; c26,keys; c26,login; c27,billing; c28,docs;
  c29,menu; c29,keys; c30,theme; c31,keys; c31,billing; c32,docs; c32,menu; c33,billing; c34,docs;
  c34,billing; c35,docs; c36,docs; c37,docs; c38,keys; c39,login; c40,tests).
approved(c2,dee; c2,flo; c4,dee; c4,eli; c5,cy; c5,bob; c7,eli; c7,ann; c7,dee; c8,ann; c8,eli;
  c8,bob; c9,bob; c9,cy; c10,dee; c11,eli; c11,ann; c12,cy; c12,ann; c12,flo; c13,eli; c13,bob;
  c14,dee; c14,eli; c16,dee; c16,flo; c16,bob; c17,flo; c17,cy; c17,ann; c18,ann; c18,bob; c19,dee;
  c21,eli; c21,flo; c22,bob; c23,eli; c24,cy; c24,eli; c25,flo; c27,eli; c27,bob; c27,flo; c28,cy;
  c28,eli; c29,dee; c29,cy; c31,cy; c31,dee; c32,bob; c32,eli; c32,flo; c33,cy; c33,ann; c35,bob;
  c36,bob; c36,cy; c37,bob; c38,flo; c39,cy; c39,dee; c39,flo).

% What was merged, and what was turned down.
pos(merge(c2; c3; c4; c5; c6; c7; c8; c9; c11; c12; c13; c14; c16; c17; c18; c20; c21; c23; c24;
  c25; c27; c28; c29; c30; c31; c32; c33; c35; c36; c37; c39; c40)).
neg(merge(c1; c10; c15; c19; c22; c26; c34; c38)).
