% Knowledge about the rows of expenses.csv. What it derives of a row can serve as a condition.

luxury(wine). luxury(gift). luxury(spa).

perk(R) :- word(R,purpose,W), luxury(W).
