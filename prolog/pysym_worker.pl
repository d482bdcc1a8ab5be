:- module(pysym_worker, []).

/** <module> The child process in which users' Prolog runs

The user's program has module `user` to itself, as under consult/1, and pysym's modules inherit
nothing from it. The process reads one request at a time, as a term, and answers with one line of
JSON. See pysym/solvers/prolog.py.
*/

:- set_module(base(system)).
:- use_module(pysym_guard, [confine/1, refuse_halt/0]).
:- use_module(pysym_load, [load_text/4, problem_text/2, refuse/2]).
:- use_module(pysym_reader, [watch_loader/0]).

serve :-
    stream_property(In, alias(user_input)),
    stream_property(Out, alias(user_output)),
    set_stream(In, encoding(utf8)),
    set_stream(Out, encoding(utf8)),
    set_stream(Out, buffer(full)),
    prompt(_, ''),
    detach_standard_streams,
    set_prolog_gc_thread(false),
    call_cleanup(serve(In, Out), ignore(unwrap_predicate(system:halt(_), pysym_halt))).

serve(In, Out) :-
    repeat,
    read_term(In, Request, [module(pysym_worker)]),
    (   Request == end_of_file
    ->  !
    ;   catch(( answer(Request, In, Reply) -> true ; refuse("Prolog gave no answer to ~W", [Request, [max_depth(4)]]) ),
              Error,
              ( problem_text(Error, Text), atom_codes(Text, Codes), Reply = [0|Codes] )),
        format(Out, "~n\x1e\~w~n", [Reply]),    % marked, since a trusted program can write here too
        flush_output(Out),
        fail
    ).

% A program that prints or reads must not get into the conversation with Python.
detach_standard_streams :-
    open_null_stream(Null), set_stream(Null, alias(user_output)), set_output(Null),
    open_string("", Empty), set_stream(Empty, alias(user_input)), set_input(Empty).

%!  prepare(+Trust) is det.
%
%   Make this process ready for a user's program.

prepare(Trust) :-
    set_prolog_flag(encoding, utf8),
    style_check(-discontiguous),
    style_check(-singleton),
    watch_loader,
    refuse_halt,
    ( Trust == true -> true ; confine(_) ).

%!  answer(+Request, +In, -Reply) is det.
%
%   Reply is [1|Values]. Text travels as lists of character codes.

answer(prepare(Trust), _, [1]) :- !,
    prepare(Trust).
answer(load(Name, Path, Length), In, [1]) :- !,
    get_char(In, _),
    read_string(In, Length, Text),
    load_text(Name, Path, Text, user).
answer(Module:Request, _, [1|Values]) :-
    (   current_prolog_flag(iso, true), memberchk(Module, [pysym_task, pysym_program])
    ->  setup_call_cleanup(set_prolog_flag(iso, false),     % it would hide the program's clauses
                           once(call(Module:Request, Values)),
                           set_prolog_flag(iso, true))
    ;   call(Module:Request, Values)
    ).
