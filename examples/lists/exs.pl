pos(total([], 0)).
pos(total([4], 4)).
pos(total([3,8], 11)).
pos(total([5,1,7], 13)).
pos(total([9,2,6,3], 20)).
pos(total([1,12,4,8,2], 27)).

neg(total([4], 0)).
neg(total([3,8], 3)).
neg(total([3,8], 8)).
neg(total([5,1,7], 6)).
neg(total([9,2,6,3], 11)).
