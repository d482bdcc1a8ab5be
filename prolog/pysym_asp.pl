:- module(pysym_asp, []).

/** <module> The library's own copy of the predicates that close an exported ASP theory

load_theory/1 does not trust the copy in a file, and calls this asp_watch/2 in its place.
*/

:- set_module(base(system)).
:- include(asp_runtime).
