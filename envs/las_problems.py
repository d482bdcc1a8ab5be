"""Problems whose answers are answer set programs, each with its modes in ILASP's syntax."""

from typing import NamedTuple


class PlantedProblem(NamedTuple):
    answer: str
    """The planted program, a statement a line."""
    modes: str
    domain: str
    """The facts of an instance of size `{n}`."""
    chances: dict[str, float]
    """Rules for the further facts that an instance may have, and the chance of each fact."""
    observed: str
    """`atom : condition`, the atoms that examples speak of."""
    sizes: tuple[range, range]
    """For training, and for the test."""
    background: str = ""
    examples: int = 80
    noise: float = 0.0


PROBLEMS = {
    "seating": PlantedProblem(
        """1 { sits(G,left) ; sits(G,right) } 1 :- guest(G).
        :- sits(X,S), couple(X,Y), not sits(Y,S).
        :- sits(X,S), sits(Y,S), feud(X,Y).""",
        """#modeha(sits(var(guest), const(side))).
        #modeb(1, guest(var(guest)), (positive)).
        #modeb(1, child(var(guest))).
        #modeb(1, couple(var(guest), var(guest)), (anti_reflexive, positive)).
        #modeb(1, feud(var(guest), var(guest)), (anti_reflexive)).
        #modeb(2, sits(var(guest), var(side))).
        #constant(side, left). #constant(side, right).
        #maxhl(2). #maxv(3).""",
        "guest(1..{n}).",
        {
            "child(X) :- guest(X)": 0.4,
            "couple(X,Y) :- guest(X), guest(Y), X != Y, |X-Y| < 3": 0.12,
            "feud(X,Y) :- guest(X), guest(Y), X != Y, |X-Y| < 3": 0.14,
        },
        "sits(G,S) : guest(G), S = (left;right)",
        (range(3, 7), range(8, 12)),
    ),
    "guards": PlantedProblem(
        """0 { guard(X) } 1 :- room(X), not locked(X).
        :- door(X,Y), not guard(X), not guard(Y).
        :- guard(X), guard(Y), echo(X,Y).""",
        """#modeha(guard(var(room))).
        #modeb(1, room(var(room)), (positive)).
        #modeb(1, locked(var(room))).
        #modeb(1, dark(var(room))).
        #modeb(1, door(var(room), var(room)), (anti_reflexive)).
        #modeb(1, echo(var(room), var(room)), (anti_reflexive)).
        #modeb(2, guard(var(room))).
        #maxv(2).""",
        "room(1..{n}).",
        {
            "locked(X) :- room(X)": 0.2,
            "dark(X) :- room(X)": 0.4,
            "door(X,Y) :- room(X), room(Y), X != Y, |X-Y| < 3": 0.2,
            "echo(X,Y) :- room(X), room(Y), X != Y, |X-Y| < 3": 0.12,
        },
        "guard(X) : room(X)",
        (range(3, 7), range(8, 12)),
    ),
    "latin": PlantedProblem(
        """:- value(X,V), value(Y,V), row(X,Y).
        :- value(X,V), value(Y,V), column(X,Y).
        :- value(X,V), shaded(X), not odd(V).""",
        """#modeb(2, value(var(cell), var(digit))).
        #modeb(1, row(var(cell), var(cell)), (symmetric, anti_reflexive)).
        #modeb(1, column(var(cell), var(cell)), (symmetric, anti_reflexive)).
        #modeb(1, corner(var(cell), var(cell)), (symmetric, anti_reflexive)).
        #modeb(1, shaded(var(cell))).
        #modeb(1, odd(var(digit))).
        #maxv(3).""",
        "digit(1..{n}).",
        {"shaded(c(R,C)) :- digit(R), digit(C)": 0.15},
        "value(X,V) : cell(X), digit(V)",
        (range(3, 5), range(5, 7)),
        """cell(c(R,C)) :- digit(R), digit(C).
        odd(V) :- digit(V), V \\ 2 = 1.
        row(c(R,C),c(R,D)) :- cell(c(R,C)), digit(D), C != D.
        column(c(R,C),c(S,C)) :- cell(c(R,C)), digit(S), R != S.
        corner(c(R,C),c(S,D)) :- cell(c(R,C)), cell(c(S,D)), |R-S| * |C-D| = 1.
        1 { value(X,V) : digit(V) } 1 :- cell(X).""",
    ),
    "jobs": PlantedProblem(
        """:- needs(J,K), not before(K,J).
        :- at(J,T), at(K,T), shares(J,K).
        :- at(J,T), closed(T), not urgent(J).""",
        """#modeb(2, at(var(job), var(hour)), (positive)).
        #modeb(1, before(var(job), var(job)), (anti_reflexive)).
        #modeb(1, needs(var(job), var(job)), (anti_reflexive)).
        #modeb(1, shares(var(job), var(job)), (anti_reflexive)).
        #modeb(1, closed(var(hour))).
        #modeb(1, urgent(var(job))).
        #maxv(3).""",
        "job(1..{n}). hour(1..{n}).",
        {
            "needs(J,K) :- job(J), job(K), J != K, |J-K| < 3": 0.12,
            "shares(J,K) :- job(J), job(K), J != K": 0.2,
            "closed(T) :- hour(T)": 0.25,
            "urgent(J) :- job(J)": 0.4,
        },
        "at(J,T) : job(J), hour(T)",
        (range(3, 6), range(7, 9)),
        """1 { at(J,T) : hour(T) } 1 :- job(J).
        before(J,K) :- at(J,T), at(K,U), T < U.""",
    ),
    "pipes": PlantedProblem(
        """0 { open(X,Y) } 1 :- pipe(X,Y).
        wet(X) :- spring(X).
        wet(Y) :- wet(X), open(X,Y).
        :- town(X), not wet(X).
        :- mine(X), wet(X).""",
        """#modeha(open(var(place), var(place))).
        #modeh(wet(var(place))).
        #modeb(1, spring(var(place)), (positive)).
        #modeb(1, town(var(place)), (positive)).
        #modeb(1, mine(var(place)), (positive)).
        #modeb(1, pipe(var(place), var(place)), (positive)).
        #modeb(1, open(var(place), var(place)), (positive)).
        #modeb(1, wet(var(place))).
        #maxv(3).""",
        "place(1..{n}). spring(1).",
        {
            "pipe(X,Y) :- place(X), place(Y), X != Y, |X-Y| < 3": 0.6,
            "town(X) :- place(X)": 0.4,
            "mine(X) :- place(X), X > 1": 0.2,
            "spring(X) :- place(X), X > 1": 0.05,
        },
        "open(X,Y) : place(X), place(Y), |X-Y| < 3",
        (range(3, 8), range(8, 11)),
        examples=120,
    ),
    "loans": PlantedProblem(
        """approved(X) :- applies(X), not risky(X).
        risky(X) :- defaulted(X), not repaid(X).
        risky(X) :- student(X), not sponsored(X).
        risky(X) :- partner(X,Y), flagged(Y).""",
        """#modeh(approved(var(person))).
        #modeh(risky(var(person))).
        #modeb(1, applies(var(person))).
        #modeb(1, risky(var(person))).
        #modeb(1, defaulted(var(person))).
        #modeb(1, repaid(var(person))).
        #modeb(1, student(var(person))).
        #modeb(1, sponsored(var(person))).
        #modeb(1, flagged(var(person))).
        #modeb(1, local(var(person))).
        #modeb(1, partner(var(person), var(person)), (positive, anti_reflexive)).
        #maxv(2).""",
        "person(1..{n}).",
        {
            "applies(X) :- person(X)": 0.8,
            "defaulted(X) :- person(X)": 0.35,
            "repaid(X) :- person(X)": 0.5,
            "student(X) :- person(X)": 0.35,
            "sponsored(X) :- person(X)": 0.5,
            "flagged(X) :- person(X)": 0.3,
            "local(X) :- person(X)": 0.5,
            "partner(X,Y) :- person(X), person(Y), |X-Y| = 1": 0.4,
        },
        "approved(X) : person(X)",
        (range(2, 6), range(8, 11)),
    ),
    "doors": PlantedProblem(
        """initiates(open(D),T) :- happens(push(D),T), not holds(alarm,T).
        terminates(open(D),T) :- happens(pull(D),T).
        terminates(open(D),T) :- happens(gust,T), door(D).
        initiates(alarm,T) :- happens(smoke,T), holds(open(D),T).
        terminates(alarm,T) :- happens(clear,T).""",
        """#modeh(initiates(open(var(door)), var(time))).
        #modeh(terminates(open(var(door)), var(time))).
        #modeh(initiates(alarm, var(time))).
        #modeh(terminates(alarm, var(time))).
        #modeb(1, door(var(door)), (positive)).
        #modeb(1, time(var(time)), (positive)).
        #modeb(1, happens(push(var(door)), var(time))).
        #modeb(1, happens(pull(var(door)), var(time))).
        #modeb(2, happens(const(event), var(time))).
        #modeb(1, holds(open(var(door)), var(time))).
        #modeb(1, holds(alarm, var(time))).
        #constant(event, gust). #constant(event, smoke). #constant(event, clear).
        #maxv(2).""",
        "time(1..{n}). door(1..2).",
        {
            "holds(F,1) :- F = (alarm;open(1..2))": 0.35,
            "happens(push(D),T) :- door(D), time(T)": 0.35,
            "happens(pull(D),T) :- door(D), time(T)": 0.2,
            "happens(E,T) :- E = (gust;smoke;clear), time(T)": 0.22,
        },
        "holds(F,T) : F = (alarm;open(1..2)), time(T), T > 1",
        (range(4, 7), range(9, 13)),
        """holds(F,T+1) :- initiates(F,T), time(T+1).
        holds(F,T+1) :- holds(F,T), not terminates(F,T), time(T+1).""",
        examples=160,
        noise=0.05,
    ),
    "menus": PlantedProblem(
        """1 { serves(D,M) : stocked(D,M) } 2 :- day(D), not holiday(D).
        :- serves(D,M), serves(E,M), next(D,E).""",
        """#modeha(serves(var(day), var(meal))).
        #modec(1, stocked(var(day), var(meal))).
        #modec(1, cheap(var(day), var(meal))).
        #modeb(1, day(var(day)), (positive)).
        #modeb(1, holiday(var(day))).
        #modeb(1, stocked(var(day), var(meal))).
        #modeb(1, cheap(var(day), var(meal))).
        #modeb(2, serves(var(day), var(meal)), (positive)).
        #modeb(1, next(var(day), var(day)), (positive)).
        #maxhl(2). #maxv(3).""",
        "day(1..{n}). meal(soup;fish;stew;pie;rice).",
        {
            "stocked(D,M) :- day(D), meal(M)": 0.65,
            "cheap(D,M) :- day(D), meal(M)": 0.4,
            "holiday(D) :- day(D)": 0.2,
        },
        "serves(D,M) : day(D), meal(M)",
        (range(1, 5), range(6, 8)),
        "next(D,D+1) :- day(D), day(D+1).",
    ),
    "journeys": PlantedProblem(
        """:~ take(L), walk(L), rainy(L). [1@2,1,L]
        :~ take(L), minutes(L,M). [M@1,2,L,M]""",
        """#modeo(1, take(var(leg))).
        #modeo(1, walk(var(leg))).
        #modeo(1, rainy(var(leg))).
        #modeo(1, steep(var(leg))).
        #modeo(1, minutes(var(leg), var(time)), (positive)).
        #weight(1). #weight(-1). #weight(time).
        #maxp(2). #maxv(2).""",
        "leg(1..{n}).",
        {
            "walk(L) :- leg(L)": 0.6,
            "rainy(L) :- leg(L)": 0.55,
            "steep(L) :- leg(L)": 0.5,
            "delay(L,N) :- leg(L), N = (1;2;4)": 0.5,
        },
        "take(L) : leg(L)",
        (range(4, 8), range(10, 13)),
        """0 { take(L) } 1 :- leg(L).
        minutes(L,1+M) :- leg(L), M = #sum { N : delay(L,N) }.""",
    ),
    "rota": PlantedProblem(
        """:~ on(W,D), weekend(D), not keen(W). [1@2,1,W,D]
        :~ on(W,D), on(W,E), next(D,E). [-1@1,2,W,D,E]""",
        """#modeo(2, on(var(worker), var(day))).
        #modeo(1, weekend(var(day))).
        #modeo(1, keen(var(worker))).
        #modeo(1, next(var(day), var(day)), (positive)).
        #modeo(1, var(worker) != var(worker), (positive)).
        #weight(1). #weight(-1).
        #maxp(2). #maxv(3).""",
        "day(1..{n}). worker(ann;bob;cy).",
        {"weekend(D) :- day(D)": 0.4, "keen(W) :- worker(W)": 0.45},
        "on(W,D) : worker(W), day(D)",
        (range(2, 5), range(6, 8)),
        """1 { on(W,D) : worker(W) } 2 :- day(D).
        next(D,D+1) :- day(D), day(D+1).""",
    ),
}
