:- module(pysym, [load_theory/1, load_theory_text/3, why/2, why_not/2, print_proof/1]).

/** <module> Load, run and explain the theories that pysym learns

    ?- load_theory('family.pl').
    ?- why(grandparent(ann, X), Proof), print_proof(Proof).
    ?- why_not(grandparent(bob, ann), Blocked).

why/2 and why_not/2 also work on a program that was consulted in the usual way.
*/

:- set_module(base(system)).
:- use_module(library(apply), [include/3, maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- autoload(library(nb_set), [add_nb_set/3, empty_nb_set/1]).
:- use_module(pysym_asp, []).
:- use_module(pysym_guard, [confine/1, own_file/1, refuse_halt/0]).
:- use_module(pysym_load, [load_text/4, loading/1, problem_text/2]).

:- meta_predicate load_theory(:), why(0, -), why_not(0, -).
:- thread_local stepping/0.

%!  load_theory(:File) is det.
%
%   Add the theory that `pysym ... -o` saved, with its background, to the calling module. File is
%   the `.pl` file, or the `.json` file beside it. It may not reach outside Prolog: see
%   load_theory_text/3.

load_theory(Module:File) :-
    must_be(text, File),
    file_name_extension(Base, _, File),
    file_name_extension(Base, pl, Program),
    confined(loading(load_files(Module:Program, [encoding(utf8)]))).

%!  load_theory_text(+Name, +Text, +Module) is det.
%
%   Add a program to Module. Its directives may not write files, run programs or open sockets. A
%   predicate that does not pass library(sandbox) is replaced by one that throws.

load_theory_text(Name, Text, Module) :-
    confined(load_text(Name, Name, Text, Module)).

% The process is the user's own, so the guard ends with the load, and the rules are checked instead.
confined(Load) :-
    use_module(library(memfile), []),
    use_module(library(sandbox), []),
    findall(Clause, user_rule(_, Clause), Before),
    findall(Module:Hook,
            ( current_module(Module), current_predicate(_, Module:Hook), predicate_property(Module:Hook, multifile) ),
            Hooks),
    setup_call_cleanup(
        ( asserta(system:term_expansion((:- context_module(M), asp_watch(M, Watched)),
                                        (:- prolog_load_context(module, M), pysym_asp:asp_watch(M, Watched))),
                  Expansion),
          refuse_halt,
          confine(Release) ),
        Load,
        ( retractall(stepping),
          call(Release),
          unwrap_predicate(system:halt(_), pysym_halt),
          erase(Expansion),
          guard_rules(Before, Hooks) )).

guard_rules(Before, Hooks) :-
    findall(Module:Name/Arity-Clause,
            ( user_rule(Module:Head, Clause), \+ memberchk(Clause, Before), functor(Head, Name, Arity) ),
            New),
    findall(unsafe(Module:Head, Clauses, Error),
            ( bagof(Clause, member(Module:Name/Arity-Clause, New), Clauses),
              functor(Head, Name, Arity),
              catch(( sandbox:safe_goal(Module:Head), fail ), Error, true) ),
            Unsafe),
    forall(member(unsafe(Head, Clauses, Error), Unsafe), disarm(Head, Clauses, Error, Hooks)).

% Others call a hook, so it only loses the theory's clauses.
disarm(Module:Head, Clauses, _, Hooks) :-
    ( Module == pysym_files ; memberchk(Module:Head, Hooks) ), !,
    functor(Head, Name, Arity),
    dynamic(Module:Name/Arity),
    forall(member(Clause, Clauses), erase(Clause)).
disarm(Module:Head, _, _, _) :-
    steps(Head), current_predicate(Module:asp_world_actions/1), !,
    '$wrap_predicate'(Module:Head, pysym, _, Original, pysym:step(Head, Original)).
disarm(Module:Head, _, Error, _) :-
    functor(Head, Name, Arity),
    problem_text(Error, Cause),
    format(string(Text), "~q is not run from a saved theory (~w); consult its .pl file to run it",
           [Name/Arity, Cause]),
    '$wrap_predicate'(Module:Head, pysym, _, Original,
                      ( pysym:stepping -> Original ; throw(refused(Text)) )).

% A world steps by asserting its states, so these are held as directives are, for as long as they run.
steps(Head) :-
    functor(Head, Name, Arity),
    memberchk(Name/Arity, [next_state/3, next_state/4, transition/6, plan/3, why_unreachable/3]).

step(_, Goal) :- stepping, !, call(Goal).
step(Head, Goal) :-
    confined(( assertz(stepping), findall(Head, Goal, Answers) )),
    member(Head, Answers).

user_rule(Module:Head, Clause) :-
    current_module(Module),
    current_predicate(_, Module:Head),
    \+ predicate_property(Module:Head, imported_from(_)),
    once(( module_property(Module, class(user)) ; predicate_property(Module:Head, multifile) )),
    predicate_property(Module:Head, number_of_rules(Rules)),
    Rules > 0,
    nth_clause(Module:Head, _, Clause),
    \+ clause_property(Clause, fact),
    (   clause_property(Clause, file(File))
    ->  \+ own_file(File)
    ;   functor(Head, Name, _), \+ sub_atom(Name, 0, _, _, '$wrap$')
    ).

%!  why(:Goal, -Proof) is nondet.
%
%   Proof is proof(Goal, Subproofs), once for each solution of Goal. Facts, negations, built-ins
%   and predicates that cut are leaves.

why(Module:Goal, Proof) :-
    must_be(callable, Goal),
    call(Module:Goal),
    trie_new(Known),
    deepen(Goal, Module, Known, 1, Proof).

% The goal is known to hold. A bound on the depth, doubled until it suffices, keeps loops finite.
deepen(Goal, Module, Known, Depth, Proof) :-
    (   explain(Module, Known, Depth, Goal, Found)
    ->  Proof = Found
    ;   trie_property(Known, value_count(Goals)), Depth =< Goals,
        Deeper is 2 * Depth,
        deepen(Goal, Module, Known, Deeper, Proof)
    ).

% Known has each goal's first proof, in which it cannot rest on itself, or a depth that fell short.
explain(Module, _, _, Goal, proof(Shown, [])) :-
    \+ transparent(Module, Goal), !,
    shown(Goal, Shown).
explain(Module, Known, Depth, Goal, Proof) :-
    copy_term(Module:Goal, Key, _),
    ( trie_lookup(Known, Key, Before) -> true ; Before = 0 ),
    (   integer(Before), Before < Depth
    ->  ( derive(Module, Known, Depth, Goal, New) -> true ; New = Depth ),
        (   trie_lookup(Known, Key, proof(_, _))
        ->  true
        ;   copy_term(New, Plain, _), trie_update(Known, Key, Plain)
        )
    ;   true
    ),
    trie_lookup(Known, Key, proof(Shown, Subproofs)),
    shown(Goal, Shown),
    Proof = proof(Shown, Subproofs).

derive(Module, Known, Depth, Goal, proof(Shown, Subproofs)) :-
    rule_body(Module, Goal, Literals),
    home(Module, Goal, Home),
    call_all(Literals, Home),
    include(visible, Literals, Visible),
    Less is Depth - 1,
    maplist(explain(Home, Known, Less), Visible, Subproofs),
    shown(Goal, Shown).

call_all([], _).
call_all([Literal|Literals], Module) :-
    call(Module:Literal),
    call_all(Literals, Module).

transparent(_, (_, _)) :- !.
transparent(Module, Goal) :- solved(Module, Goal), !.
transparent(Caller, Called) :-
    strip_module(Caller:Called, Module, Goal),
    home(Module, Goal, Home),
    module_property(Home, class(user)),
    \+ predicate_property(Module:Goal, transparent),
    functor(Goal, Name, Arity),
    Name \== halt,
    \+ ( from_asp(Module), ( Name == asp ; sub_atom(Name, 0, _, _, asp_) ) ),
    predicate_property(Module:Goal, number_of_rules(Rules)),
    Rules > 0,
    \+ predicate_property(Module:Goal, ssu),
    functor(Head, Name, Arity),
    \+ ( clause(Module:Head, Body), sub_term(Cut, Body), Cut == ! ).

% The module in which the goal's rules run.
home(Module, Goal, Module) :- ( Goal = (_, _) ; solved(Module, Goal) ), !.
home(Module, Goal, Home) :-
    predicate_property(Module:Goal, implementation_module(Home)).

rule_body(_, (A, B), Literals) :- !,
    comma_list((A, B), Literals).
rule_body(Module, Goal, Literals) :-
    ( solved(Module, Goal) -> clause(Module:asp_rule(Goal), Body) ; clause(Module:Goal, Body) ),
    comma_list(Body, All),
    include(\==(true), All, Literals).

% library(prolog_code) has this too, but does not load once a program has turned autoloading off.
comma_list(Body, Literals) :- var(Body), nonvar(Literals), !,
    ( Literals = [Body] -> true ; Literals = [First|More], Body = (First, Rest), comma_list(Rest, More) ).
comma_list(Body, Literals) :-
    (   subsumes_term((_, _), Body)
    ->  Body = (A, B), comma_list(A, As), comma_list(B, Bs), append(As, Bs, Literals)
    ;   Literals = [Body]
    ).

from_asp(Module) :-
    current_predicate(Module:asp_watch/2).

% A query about an ASP theory has the answer set as facts, and the rules as clauses of asp_rule/1.
solved(Module, Goal) :-
    current_predicate(Module:asp_rule/1),
    \+ \+ clause(Module:asp_rule(Goal), _).

% A goal that was translated from ASP is shown as it was written.
shown(Goal, Shown) :-
    (   var(Goal) -> Shown = Goal
    ;   subsumes_term((asp_shown(_) -> _), Goal) -> Goal = (asp_shown(Shown) -> _)
    ;   Goal = asp(Shown) -> true
    ;   Goal = (\+ A) -> shown(A, B), Shown = (\+ B)
    ;   Goal = (A ; C) -> shown(A, B), shown(C, D), Shown = (B ; D)
    ;   Goal = (_, _), comma_list(Goal, Literals), all_shown(Literals, Parts), Parts \== []
    ->  comma_list(Shown, Parts)
    ;   Shown = Goal
    ).

all_shown(Literals, Parts) :-
    include(visible, Literals, Visible),
    maplist(shown, Visible, Parts).

visible(Literal) :-
    \+ subsumes_term((asp_shown([]) -> _), Literal).

%!  why_not(:Goal, -Blocked) is nondet.
%
%   Goal has no solution, and Blocked is blocked(Literal, Held) for each rule that could give it:
%   Held is the longest start of the body that holds, and Literal comes next. Where no rule could,
%   Blocked is blocked(Goal, []). In an ASP theory, the reasons for each such Literal follow it.

why_not(Module:Goal, Blocked) :-
    must_be(callable, Goal),
    \+ call(Module:Goal),
    (   from_asp(Module)
    ->  empty_nb_set(Seen),
        Reason = blocked_below(Goal, Module, Seen, Blocked)
    ;   Reason = blocked(Goal, Module, _, Blocked)
    ),
    (   Reason *-> true ; shown(Goal, Shown), Blocked = blocked(Shown, []) ).

blocked(Goal, Module, Literal, blocked(Shown, Held)) :-
    transparent(Module, Goal),
    rule_body(Module, Goal, Literals),
    home(Module, Goal, Home),
    longest_start(Literals, [], Home, Start, Literal),
    ( visible(Literal) -> shown(Literal, Shown) ; shown(Goal, Shown) ),
    all_shown(Start, Held).

% Each goal is opened once. A negation fails because the body of some rule holds.
blocked_below(\+ Goal, Module, _, blocked(\+ Body, [])) :- !,
    once(why(Module:Goal, Proof)),
    proof_body(Proof, Body).
blocked_below(Goal, Module, Seen, Blocked) :-
    add_nb_set(Goal, Seen, true),
    blocked(Goal, Module, Literal, First),
    ( Blocked = First ; blocked_below(Literal, Module, Seen, Blocked) ).

proof_body(proof(_, Proofs), Body) :-
    Proofs \== [],
    (   maplist(arg(1), Proofs, Goals), comma_list(Body, Goals)
    ;   member(Proof, Proofs), proof_body(Proof, Body)
    ).

longest_start([Next|Rest], Start, Module, Held, Literal) :-
    append(Start, [Next], Longer),
    (   \+ call_all(Longer, Module)
    ->  once(call_all(Start, Module)),
        Held-Literal = Start-Next
    ;   longest_start(Rest, Longer, Module, Held, Literal)
    ).

%!  print_proof(+Proof) is det.
%
%   Print a proof from why/2 as an indented tree.

print_proof(Proof) :-
    \+ \+ ( numbervars(Proof, 0, _, [singletons(true)]), print_proof(Proof, 0) ).

print_proof(proof(Goal, Subproofs), Indent) :-
    format("~t~*|~p~n", [Indent, Goal]),
    Deeper is Indent + 2,
    forall(member(Subproof, Subproofs), print_proof(Subproof, Deeper)).

:- multifile prolog:message//1.

prolog:message(Error) -->
    { nonvar(Error), ( Error = pysym(_, _) ; Error = refused(_) ), problem_text(Error, Text) },
    [ '~w'-[Text] ].
