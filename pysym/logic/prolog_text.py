"""ASP's terms and the goals made of them, written as `prolog/asp_runtime.pl` expects them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count

from pysym.logic.printer import WORD_OPERATORS, format_term
from pysym.logic.program import is_operation, is_tuple
from pysym.logic.terms import ANY, LIST, TUPLE, String, Struct, Term, Var, atom, variables

LAST = "{}"
"""Wraps a tuple's last item, since Prolog cannot tell `(a,(b,c))` from `(a,b,c)`."""

# Ordinary names in ASP that a Prolog program cannot define: the ISO built-ins, SWI-Prolog's hooks,
# and the built-ins that the runtime calls. They get a trailing underscore.
_RESERVED = frozenset(
    """abolish/1 acyclic_term/1 arg/3 asserta/1 assertz/1 at_end_of_stream/0 at_end_of_stream/1
    atom/1 atom_chars/2 atom_codes/2 atom_concat/3 atom_length/2 atomic/1 bagof/3 call/1 call/2
    call/3 call/4 call/5 call/6 call/7 call/8 callable/1 catch/3 char_code/2 char_conversion/2
    clause/2 close/1 close/2 compare/3 compound/1 copy_term/2 current_char_conversion/2
    current_input/1 current_op/3 current_output/1 current_predicate/1 current_prolog_flag/2
    discontiguous/1 dynamic/1 fail/0 false/0 findall/3 float/1 flush_output/0 flush_output/1
    functor/3 get_byte/1 get_byte/2 get_char/1 get_char/2 get_code/1 get_code/2 ground/1 halt/0
    halt/1 initialization/1 integer/1 is/2 keysort/2 length/2 message_queue_create/2
    message_queue_destroy/1 message_queue_property/2 multifile/1 mutex_create/2 mutex_destroy/1
    mutex_lock/1 mutex_property/2 mutex_trylock/1 mutex_unlock/1 nl/0 nl/1 nonvar/1 number/1
    number_chars/2 number_codes/2 numbervars/3 once/1 op/3 open/3 open/4 peek_byte/1 peek_byte/2
    peek_char/1 peek_char/2 peek_code/1 peek_code/2 phrase/2 phrase/3 predicate_property/2
    put_byte/1 put_byte/2 put_char/1 put_char/2 put_code/1 put_code/2 rational/1 read/1 read/2
    read_term/2 read_term/3 repeat/0 retract/1 retractall/1 set_input/1 set_output/1
    set_prolog_flag/2 set_stream_position/2 setof/3 sort/2 stream_property/2 string/1 sub_atom/5
    subsumes_term/2 term_variables/2 thread_create/3 thread_detach/1 thread_get_message/1
    thread_get_message/2 thread_get_message/3 thread_peek_message/1 thread_peek_message/2
    thread_property/2 thread_self/1 thread_send_message/2 thread_signal/2 throw/1 true/0
    unify_with_occurs_check/2 var/1 with_mutex/2 write/1 write/2 write_canonical/1
    write_canonical/2 write_term/2 write_term/3 writeq/1 writeq/2

    begin_of_file/0 end_of_file/0 exception/3 expand_answer/2 expand_query/4 file_search_path/2
    goal_expansion/2 goal_expansion/4 library_directory/1 message_hook/3 message_property/2
    portray/1 prolog_file_type/2 prolog_list_goal/1 prolog_load_file/2
    term_expansion/2 term_expansion/4 thread_message_hook/3

    abolish_module_tables/1 asp/1 atom_string/2 char_type/2 compound_name_arguments/3
    context_module/1 get_flag/2 nb_current/2 nb_setval/2 prolog_listen/3 set_flag/2
    wrap_predicate/4""".split()  # noqa: SIM905
)
_INFIX = {"+": 500, "-": 500, "*": 400, "/": 400, "**": 200, "^": 200, ":": 200}
_INFIX |= dict.fromkeys(["=", "\\=", "\\==", "<", "=<", ">", ">="], 700)
_CONTROL = {",": ", ", ";": " ; ", "->": " -> "}
_BARE_FUNCTORS = frozenset({"-", "\\", "..", "&", "?", "~"})
_LINE = 100


@lru_cache(maxsize=1024)
def predicate_name(name: str, arity: int) -> str:
    """The name that an ASP predicate has in Prolog."""
    taken = f"{name.rstrip('_')}/{arity}" in _RESERVED or name.startswith("asp_")
    return name + "_" if taken else name


def encode(term: Term) -> Term:
    """The term with what Prolog would confuse marked: nested tuples, and strings like `#inf`."""
    if not isinstance(term, Struct):
        return String(term) if term in ("#inf", "#sup") and isinstance(term, str) else term
    args = tuple(map(encode, term.args))
    if term.name == TUPLE and len(args) > 1 and _may_be_tuple(args[-1]):
        args = (*args[:-1], atom(LAST, args[-1]))
    return Struct(term.name, args)


def encode_atom(struct: Struct) -> Struct:
    """The atom under its Prolog name, with its arguments encoded."""
    return Struct(predicate_name(*struct.signature), tuple(map(encode, struct.args)))


def needs_evaluating(term: Term) -> bool:
    """Whether the outermost symbol of an encoded term is more than a pattern to unify."""
    if isinstance(term, Struct) and term.name == LAST:
        return not is_tuple(term.args[0])
    return is_operation(term)


def conjunction(goals: Sequence[Struct]) -> Struct:
    """The goals as one."""
    if not goals:
        return atom("true")
    return goals[0] if len(goals) == 1 else Struct(",", tuple(goals))


def write_clause(head: Struct, goals: Sequence[Struct] = ()) -> str:
    """One clause, with `_` for each variable that occurs once."""
    uses = Counter(var for each in (head, *goals) for var in variables(each))
    names = {var: "_" for var, times in uses.items() if times == 1}
    names |= rename([var for var in uses if var not in names], "V")
    start, body = _operand(head, 999, names), [_operand(goal, 999, names) for goal in goals]
    line = f"{start} :- {', '.join(body)}." if body else f"{start}."
    return (
        line if len(line) <= _LINE or not body else f"{start} :-\n    " + ",\n    ".join(body) + "."
    )


def write_facts(facts: Iterable[Struct]) -> str:
    """ASP's ground atoms as clauses."""
    return "".join(f"{_operand(encode_atom(fact), 999, {})}.\n" for fact in facts)


def rename(used: Sequence[Var], prefix: str) -> dict[Var, str]:
    """A Prolog name for each variable: its own where that will do."""
    kept = {var: var.name for var in used if var.name[0].isupper() and var.name.isidentifier()}
    free = (name for n in count(1) if Var(name := f"{prefix}{n}") not in used)
    return {var: kept.get(var) or next(free) for var in used}


def write(term: Term, names: Mapping[Var, str]) -> str:
    """An encoded term, or a goal."""
    if isinstance(term, Var):
        return "_" if term == ANY else names[term]
    if not isinstance(term, Struct):
        return format_term(term, "prolog")
    name, args = term
    if name in _CONTROL:
        return "(" + _CONTROL[name].join(_operand(arg, 999, names) for arg in args) + ")"
    if name == "\\+":
        return "\\+ " + _operand(args[0], 699, names)
    if name in _INFIX and len(args) == 2:
        level = _INFIX[name]
        left = _operand(args[0], level if level in (400, 500) else level - 1, names)
        return (f" {name} " if level == 700 else name).join(
            [left, _operand(args[1], level - 1, names)]
        )
    if name == TUPLE and len(args) > 1:
        return "(" + ",".join([_operand(arg, 699, names) for arg in args]) + ")"
    if name.startswith("-") and name != "-":
        inner = write(Struct(name[1:], args), names)
        return f"-({inner})" if name[1:] in WORD_OPERATORS else f"-{inner}"
    inner = ",".join([write(arg, names) for arg in args])
    if name == LIST:
        return f"[{inner}]"
    if name == LAST:
        return f"{{{inner}}}"
    functor = name if name in _BARE_FUNCTORS else format_term(name, "prolog")
    return (
        f"{functor}({inner})" if args or name == TUPLE or name.lstrip("_")[:1] == "'" else functor
    )


def _operand(term: Term, level: int, names: Mapping[Var, str]) -> str:
    text = write(term, names)
    loose = isinstance(term, Struct) and len(term.args) == 2 and _INFIX.get(term.name, 0) > level
    word = text.strip("'")
    is_operator = word in WORD_OPERATORS or (text[0] == "'" and not any(map(str.isalnum, word)))
    return f"({text})" if loose or is_operator or (text[0] in "-\\.&?~" and level < 699) else text


def _may_be_tuple(term: Term) -> bool:
    if isinstance(term, Struct):
        is_negation = term.signature == ("-", 1) and is_operation(term)
        return is_negation or (term.name == TUPLE and len(term.args) > 1)
    return isinstance(term, Var)
