:- module(pysym_query, []).

/** <module> Questions about the theory that the child process has loaded

The last argument of each request is its reply. See pysym/solvers/prolog.py. Plain answers need no
library, which keeps the first one quick and lets a program turn autoloading off.
*/

:- set_module(base(system)).
:- use_module(pysym_load, [load_text/4, refuse/2]).

library_file(File) :-
    module_property(pysym_query, file(Own)),
    file_directory_name(Own, Folder),
    atom_concat(Folder, '/pysym', File).

% Goals may use library(pysym), unless the program has predicates of these names. It loads on demand.
offer_library([]) :-
    (   current_prolog_flag(autoload, false)
    ->  true
    ;   library_file(File),
        findall(Offer,
                ( '$member'(Offer, [load_theory/1, load_theory_text/3, why/2, why_not/2, print_proof/1]),
                  \+ current_predicate(user:Offer) ),
                Offers),
        format(string(Directive), ":- autoload(~q, ~k).", [File, Offers]),
        load_text(library, pysym_offer, Directive, user)
    ).

%!  load_sandboxed(+Text, -Reply) is det.
%
%   Load a program of which library(sandbox) must pass each directive, and each rule that is run.

load_sandboxed(Text, []) :-
    library_file(File),
    use_module(File, []),
    use_module(library(sandbox), []),
    setup_call_cleanup(set_prolog_flag(sandboxed_load, true),
                       pysym:load_theory_text(model, Text, user),
                       set_prolog_flag(sandboxed_load, false)),
    pysym_guard:refuse_halt,
    pysym_guard:confine(_).

%!  toplevel(+File, +Facts, +Trust, +Lifeline) is det.
%
%   Talk to the user, who may halt, about the program in File. Lifeline is a pipe that ends when
%   pysym does.

toplevel(File, Facts, Trust, Lifeline) :-
    open(Lifeline, read, Parent, [bom(false)]),
    thread_create(( get_char(Parent, _), halt(1) ), _, [detached(true)]),
    setup_call_cleanup(open(File, read, In, [encoding(utf8)]), read_string(In, _, Text), close(In)),
    (   Trust == sandboxed
    ->  pysym_worker:prepare(true), load_sandboxed(Text, _)
    ;   pysym_worker:prepare(Trust), load_text(model, model, Text, user)
    ),
    offer_library(_),
    add_facts(Facts, _),
    unwrap_predicate(system:halt(_), pysym_halt),
    prolog.

%!  ask(+Kind, +Text, +Facts, +Inferences, -Reply) is det.
%
%   Reply is [Printed, Value]. Facts hold for this goal alone.

ask(Kind, Text, Facts, Inferences, [Printed, Reply]) :-
    term_string(Written, Text, [variable_names(Names), module(user)]),
    '$must_be'(callable, Written),
    renamed(Written, Goal),
    ( Kind == answers -> true ; library_file(File), use_module(File, []) ),
    setup_call_cleanup(
        add_facts(Facts, References),
        printing(limited(answer(Kind, user:Goal, Names, Value), Inferences), Output),
        remove_facts(References)),
    json(Output, Printed),
    json(Value, Reply).

add_facts([], []).
add_facts([Fact|Facts], [Reference|References]) :-
    add_facts(Facts, References),
    functor(Fact, Name, Arity),
    (   current_predicate(user:Name/Arity), predicate_property(user:Fact, imported_from(Module))
    ->  true
    ;   Module = user
    ),
    dynamic(Module:Name/Arity),
    asserta(Module:Fact, Reference),
    abolish_all_tables.

remove_facts(References) :-
    forall('$member'(Reference, References), ( catch(erase(Reference), _, true), abolish_all_tables )).

printing(Goal, Output) :-
    current_output(Before),
    with_output_to(string(Output),
                   setup_call_cleanup(( current_output(Out), set_stream(Out, alias(user_output)) ),
                                      Goal,
                                      set_stream(Before, alias(user_output)))).

limited(Goal, Inferences) :-
    call_with_inference_limit(Goal, Inferences, Result), !,
    (   Result == inference_limit_exceeded
    ->  refuse("the goal passed the limit of ~D inferences", [Inferences])
    ;   true
    ).

answer(answers, Goal, Names, Answers) :-
    trie_new(Seen),
    findall(Pairs, ( call(Goal), bindings(Names, Pairs), trie_insert(Seen, Pairs) ), Answers).
answer(why, Goal, _, Steps) :-
    ( pysym:why(Goal, Proof) -> steps(Proof, Steps, []) ; Steps = [] ).
answer(why_not, Goal, _, Reasons) :-
    findall([Text, Texts],
            ( pysym:why_not(Goal, blocked(Literal, Held)), text(Literal, Text), maplist(text, Held, Texts) ),
            Reasons).

% An ASP predicate that has a built-in's name, such as length/2, is stored with a trailing _.
renamed(Goal, Renamed) :-
    callable(Goal),
    Goal =.. [Name|Arguments],
    (   memberchk(Name, [',', ;, \+, ->])
    ->  all_renamed(Arguments, Parts),
        Renamed =.. [Name|Parts]
    ;   atom_concat(Name, '_', Own),
        Renamed =.. [Own|Arguments],
        current_predicate(_, system:Goal),
        current_predicate(_, user:Renamed)
    ), !.
renamed(Goal, Goal).

all_renamed([], []).
all_renamed([Goal|Goals], [Part|Parts]) :-
    renamed(Goal, Part),
    all_renamed(Goals, Parts).

bindings(Names, Pairs) :-
    findall([Name, Value],
            ( '$member'(Name=Term, Names), \+ sub_atom(Name, 0, _, _, '_'), value(Term, Value) ),
            Pairs).

value(Term, Values) :- is_list(Term), !,
    findall(Value, ( '$member'(Item, Term), value(Item, Value) ), Values).
value(Term, Term) :- ( atom(Term) ; integer(Term) ; float(Term) ; string(Term) ), !.
value(Term, Text) :- text(Term, Text).

% Each goal comes after those that prove it, with their number, so a deep proof is a flat list.
steps(proof(Goal, Proofs), Steps, End) :-
    foldl(steps, Proofs, Steps, [[Text, Count]|End]),
    text(Goal, Text),
    length(Proofs, Count).

text(Term, Text) :-
    copy_term(Term, Copy, _),
    numbervars(Copy, 0, _, [singletons(true)]),
    format(string(Text), "~W", [Copy, [quoted(true), numbervars(true), module(user)]]).

% A term that write/2 prints as JSON. Python reads no decimal integer of thousands of digits.
json([], []) :- !.
json([Value|Values], [Json|Jsons]) :- !,
    json(Value, Json),
    json(Values, Jsons).
json(Integer, Json) :- integer(Integer), !,
    ( abs(Integer) < 1 << 60 -> Json = Integer ; format(codes(Codes), "~16r", [Integer]), Json = {'"hex"':Codes} ).
json(Float, {'"float"':Codes}) :- float(Float), !,
    ( float_class(Float, Class), special(Class, Float, Text) -> atom_codes(Text, Codes) ; format(codes(Codes), "~17e", [Float]) ).
json(Text, {'"text"':Codes}) :-
    atom_codes(Text, Codes).

special(nan, _, nan).
special(infinite, Float, Text) :- ( Float > 0 -> Text = inf ; Text = '-inf' ).
