% Three rules fit these examples: a bird, something winged, or something light and small.
bird(robin;wren;swift;lark).
winged(robin;wren;swift;lark).
light(robin;wren;swift;lark;kite).
small(robin;wren;swift;lark;mole).

pos(sings(robin;wren;swift;lark)).
neg(sings(kite;mole;horse)).
