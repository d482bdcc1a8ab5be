:- module(pysym_worker, [serve/0]).

/** <module> The child process that evaluates a task's Prolog background

It reads one request at a time, as a term, and answers with one line of JSON. Python sees ground
terms only as integers, from 1 up. See pysym/ilp/prolog_background.py.
*/

:- use_module(pysym_load, [forbid_halt/1, load_source/4, problem_text/2]).

:- dynamic large/2, file_text/2.

serve :-
    stream_property(In, alias(user_input)),
    stream_property(Out, alias(user_output)),
    set_stream(In, encoding(utf8)),
    set_stream(Out, encoding(utf8)),
    set_stream(Out, buffer(full)),
    prompt(_, ''),
    detach_standard_streams,
    set_prolog_gc_thread(false),
    forbid_halt(task),
    trie_new(Trie),
    nb_setval(trie, Trie),
    functor(Store, terms, 4096),
    nb_setval(store, Store),
    repeat,
    read_term(In, Request, []),
    (   Request == end_of_file
    ->  !
    ;   catch(once(answer(Request, In, Reply)), Error,
              ( problem_text(Error, Text), atom_codes(Text, Codes), Reply = [0|Codes] )),
        write(Out, Reply), nl(Out), flush_output(Out),
        fail
    ).

% A background that prints or reads must not get into the conversation with Python.
detach_standard_streams :-
    open_null_stream(Null), set_stream(Null, alias(user_output)), set_output(Null),
    open_string("", Empty), set_stream(Empty, alias(user_input)), set_input(Empty).

%!  answer(+Request, +In, -Reply) is det.
%
%   Reply is [1|Values]. Text travels as lists of character codes.

answer(load(Name, Length), In, [1|Included]) :-
    get_char(In, _),
    read_string(In, Length, Text),
    load_source(Name, Text, task, directive(Name)),
    findall(Codes, ( retract(file_text(_, More)), string_codes(More, Codes) ), Included).
answer(predicates, _, [1|Predicates]) :-
    findall(Name/Arity, own_predicate(Name, Arity), Found),
    msort(Found, Sorted),
    findall([Codes, Arity, Clauses],
            ( '$member'(Name/Arity, Sorted),
              functor(Head, Name, Arity),
              predicate_property(task:Head, number_of_clauses(Clauses)),
              atom_codes(Name, Codes) ),
            Predicates).
answer(examples(Sign, Inferences), _, [1|Groups]) :-
    Goal =.. [Sign, Atom],
    dynamic(task:Sign/1),
    call_with_inference_limit(findall(Atom, task:Goal, Atoms), Inferences, Result),
    ( Result == inference_limit_exceeded -> refuse("~w/1 does not stop", [Sign]) ; true ),
    findall(Name/Arity-Arguments, ( '$member'(One, Atoms), example(One, Name, Arity, Arguments) ), Pairs),
    findall(Key, '$member'(Key-_, Pairs), Keys),
    sort(Keys, Targets),
    findall([Codes, Arity, Count, Ids],
            ( '$member'(Name/Arity, Targets),
              atom_codes(Name, Codes),
              findall(Arguments, '$member'(Name/Arity-Arguments, Pairs), Rows),
              length(Rows, Count),
              intern_rows(Rows, Ids) ),
            Groups).
answer(facts(Name, Arity), _, [1|Reply]) :-
    length(Arguments, Arity),
    Head =.. [Name|Arguments],
    (   predicate_property(task:Head, number_of_rules(0)),
        predicate_property(task:Head, implementation_module(task)),
        findall(Arguments, task:Head, Rows),
        ground(Rows)
    ->  length(Rows, Count),
        intern_rows(Rows, Ids),
        Reply = [Count, Ids]
    ;   Reply = []
    ).
answer(forget(Name, Arity, Count), _, [1]) :-
    functor(Head, Name, Arity),
    forall(between(1, Count, _), once(retract(task:(Head :- _)))).
answer(visible(Name, Arity), _, [1, Visible]) :-
    functor(Head, Name, Arity),
    ( predicate_property(task:Head, defined) -> Visible = 1 ; Visible = 0 ).
answer(call(Goal, Inputs, Outputs, Keys, Inferences, Cells), _, [1, Counts, Ids]) :-
    findall(Rows,
            ( '$member'(Key, Keys), terms(Key, Inputs), solutions(Goal, Outputs, Inferences, Cells, Rows) ),
            Answers),
    counts_and_ids(Answers, Counts, Ids).
answer(dependants(Targets), _, [1|Found]) :-
    findall(Callee-(Name/Arity),
            ( own_predicate(Name, Arity), functor(Head, Name, Arity),
              \+ predicate_property(task:Head, number_of_rules(0)),
              clause(task:Head, Body), sub_term(Goal, Body), callable(Goal), functor(Goal, Callee, _) ),
            Calls),
    callers(Targets, Calls, [], Callers),
    findall([Codes, Arity], ( '$member'(Name/Arity, Callers), atom_codes(Name, Codes) ), Found).
answer(numbers(From), _, [1, Count|Numbers]) :-
    get_flag(terms, Count),
    findall([Id, N], ( between(From, Count, Id), term(Id, N), finite(N) ), Numbers).
answer(cells(Ids), _, [1|Sizes]) :-
    findall(Size, ( '$member'(Id, Ids), term(Id, Term), '$term_size'(Term, _, Size) ), Sizes).
answer(texts(Ids), _, [1|Texts]) :-
    findall(Codes,
            ( '$member'(Id, Ids), term(Id, Term),
              format(codes(Codes), "~W", [Term, [quoted(true), ignore_ops(true), dotlists(false)]]) ),
            Texts).
answer(run(Tabled, Clauses, Name, Keys, Inferences), _, [1|Outcomes]) :-
    forall('$member'(Indicator, Tabled), ( dynamic(task:Indicator), table(task:Indicator) )),
    findall(Reference, ( '$member'(Clause, Clauses), assertz(task:Clause, Reference) ), References),
    findall(Outcome,
            ( '$member'(Key, Keys), terms(Key, Arguments), Atom =.. [Name|Arguments],
              outcome(Atom, Clauses, Inferences, Outcome) ),
            Outcomes),
    forall('$member'(Reference, References), erase(Reference)),
    forall('$member'(Indicator, Tabled), ( abolish_all_tables, untable(task:Indicator) )).

callers([], _, Found, Found).
callers([Name/_|Rest], Calls, Seen, Found) :-
    findall(Caller, ( '$member'(Name-Caller, Calls), \+ memberchk(Caller, Seen) ), All),
    sort(All, New),
    '$append'(New, Rest, Next),
    '$append'(New, Seen, More),
    callers(Next, Calls, More, Found).

directive(From, Module, Goal) :-
    (   files(Goal, Files)
    ->  forall('$member'(File, Files), include_file(File, From, Module))
    ;   Goal =.. [Conditional|_], '$member'(Conditional, [if, elif, else, endif])
    ->  refuse("conditional compilation (:- ~w) is not supported", [Conditional])
    ;   call_with_inference_limit(Module:Goal, 100 000 000, Result)
    ->  ( Result == inference_limit_exceeded -> refuse("the directive does not stop", []) ; true )
    ;   true
    ).

files([File|Files], [File|Files]) :- File \= library(_).
files(Goal, [File]) :-
    Goal =.. [Verb, File],
    '$member'(Verb, [consult, ensure_loaded, include, use_module]),
    File \= library(_).

include_file(File, From, Module) :-
    file_directory_name(From, Folder),
    absolute_file_name(File, Path, [relative_to(Folder), file_type(prolog), access(read)]),
    (   nb_current(Path, loaded)
    ->  true
    ;   nb_setval(Path, loaded),
        setup_call_cleanup(open(Path, read, In, [encoding(utf8), bom(true)]),
                           read_string(In, _, Text), close(In)),
        assertz(file_text(Path, Text)),
        load_source(Path, Text, Module, directive(Path))
    ).

own_predicate(Name, Arity) :-
    current_predicate(task:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(task:Head, implementation_module(task)),
    Name \== halt,
    \+ sub_atom(Name, 0, _, _, '$').

example(Atom, Name, Arity, Arguments) :-
    (   callable(Atom), ground(Atom)
    ->  Atom =.. [Name|Arguments], length(Arguments, Arity)
    ;   refuse("the example ~q is not a ground atom", [Atom])
    ).

% A call that cannot be tabulated in this mode throws; one that only dislikes its input fails.
solutions(Goal, Outputs, Inferences, Cells, Rows) :-
    ( Outputs == [] -> Call = once(task:Goal) ; Call = task:Goal ),
    catch(call_with_inference_limit(findall(Outputs, Call, Found), Inferences, Result),
          error(Formal, Context),
          ( fatal(Formal) -> throw(error(Formal, Context)) ; Found = [] )),
    (   Result == inference_limit_exceeded
    ->  refuse("it passed the limit of ~D inferences in one call", [Inferences])
    ;   \+ ground(Found)
    ->  throw(error(instantiation_error, _))
    ;   findall(Row, ( '$member'(Row, Found), '$term_size'(Row, Cells, _) ), Small),
        sort(Small, Rows)
    ).

fatal(instantiation_error).
fatal(existence_error(procedure, _)).
fatal(resource_error(_)).

% Outcome is -1 if the atom's proof throws or does not stop, else a bit for each clause that proves it.
outcome(Atom, Clauses, Inferences, Outcome) :-
    attempt(Atom, Inferences, Status),
    (   Status == 1
    ->  proving(Clauses, Atom, Inferences, 2, 1, Outcome)
    ;   Outcome = Status
    ).

proving([], _, _, _, Bits, Bits).
proving([Clause|Clauses], Atom, Inferences, Bit, Bits0, Bits) :-
    ( Clause = (Head :- Body) -> true ; Head-Body = Clause-true ),
    ( \+ \+ ( Head = Atom, attempt(Body, Inferences, 1) ) -> Bits1 is Bits0 + Bit ; Bits1 = Bits0 ),
    Next is Bit * 2,
    proving(Clauses, Atom, Inferences, Next, Bits1, Bits).

attempt(Goal, Inferences, Status) :-
    (   catch(call_with_inference_limit(task:Goal, Inferences, Result), Error, true)
    ->  (   nonvar(Error), Error = error(existence_error(procedure, task:Name/Arity), _), functor(Goal, Name, Arity)
        ->  Found = 0
        ;   ( nonvar(Error) ; Result == inference_limit_exceeded )
        ->  Found = -1
        ;   Found = 1
        )
    ;   Found = 0
    ),
    Status = Found.

terms([], []).
terms([Id|Ids], [Term|Terms]) :- term(Id, Term), terms(Ids, Terms).

counts_and_ids(Answers, Counts, Ids) :-
    nb_getval(trie, Trie),
    counts_and_ids(Answers, Trie, Counts, Ids).

counts_and_ids([], _, [], []).
counts_and_ids([Rows|Answers], Trie, [Count|Counts], Ids) :-
    length(Rows, Count),
    intern_rows(Rows, Trie, Ids, Rest),
    counts_and_ids(Answers, Trie, Counts, Rest).

intern_rows(Rows, Ids) :-
    nb_getval(trie, Trie),
    intern_rows(Rows, Trie, Ids, []).

intern_rows([], _, Ids, Ids).
intern_rows([Row|Rows], Trie, Ids, End) :-
    intern(Row, Trie, Ids, Rest),
    intern_rows(Rows, Trie, Rest, End).

% A trie would hold every suffix of a long list cell by cell, so large terms go by their hash.
intern([], _, Ids, Ids).
intern([Term|Terms], Trie, [Id|Ids], End) :-
    (   compound(Term), \+ '$term_size'(Term, 12, _)
    ->  term_hash(Term, Hash),
        (   large(Hash, Id), term(Id, Known), Known == Term
        ->  true
        ;   store(Term, Id), assertz(large(Hash, Id))
        )
    ;   trie_lookup(Trie, Term, Id)
    ->  true
    ;   store(Term, Id), trie_insert(Trie, Term, Id)
    ),
    intern(Terms, Trie, Ids, End).

% The terms are the arguments of one growing term, from which they are read without a copy.
term(Id, Term) :-
    nb_getval(store, Store),
    arg(Id, Store, Term).

store(Term, Id) :-
    get_flag(terms, Last),
    succ(Last, Id),
    set_flag(terms, Id),
    nb_getval(store, Store),
    (   nb_setarg(Id, Store, Term)
    ->  true
    ;   Size is 4 * Id,
        functor(Empty, terms, Size),
        nb_setval(store, Empty),
        nb_getval(store, Larger),
        forall(arg(Old, Store, Kept), nb_linkarg(Old, Larger, Kept)),
        nb_setarg(Id, Larger, Term)
    ).

finite(N) :- integer(N), !.
finite(N) :- float(N), abs(N) < inf.

refuse(Format, Arguments) :-
    format(string(Text), Format, Arguments),
    throw(refused(Text)).
