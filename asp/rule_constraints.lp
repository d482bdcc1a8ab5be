% What a bias's own rules and constraints may say about a hypothesis, as in Popper.
% Variables are numbers, the head's first.
%
% Reads    head_literal(C,P,N,Vars), body_literal(C,P,N,Vars)  clause C has this literal of arity N
%          var_pos(V,Vars,I)                                   V is argument I of the tuple Vars
%          type_pos(Types,I,T)                                 T is element I of the tuple Types
% Derives  clause(C), head_var(C,V), body_var(C,V), clause_var(C,V), var_type(C,V,T),
%          body_size(C,N), var_member(V,Vars)

#defined head_literal/4. #defined body_literal/4. #defined var_pos/3.
#defined type/2. #defined type_pos/3.

clause(C) :- head_literal(C,_,_,_).
body_size(C,N) :- clause(C), N = #count { P,Vars : body_literal(C,P,_,Vars) }.

var_member(V,Vars) :- var_pos(V,Vars,_).
head_var(C,V) :- head_literal(C,_,_,Vars), var_member(V,Vars).
body_var(C,V) :- body_literal(C,_,_,Vars), var_member(V,Vars).
clause_var(C,V) :- head_var(C,V).
clause_var(C,V) :- body_var(C,V).

var_type(C,V,T) :- head_literal(C,P,_,Vars), var_pos(V,Vars,I), type(P,Ts), type_pos(Ts,I,T).
var_type(C,V,T) :- body_literal(C,P,_,Vars), var_pos(V,Vars,I), type(P,Ts), type_pos(Ts,I,T).
