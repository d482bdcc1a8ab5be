% Run a decision list: the lowest-numbered rule that applies to a case decides it.
%
% Reads    rule(N,Case,Outcome)  rule N applies to the case and proposes the outcome
% Derives  outcome(Case,Outcome), decided_by(Case,N)

#defined rule/3.

overruled(Case,N) :- rule(N,Case,_), rule(M,Case,_), M < N.
decided_by(Case,N) :- rule(N,Case,_), not overruled(Case,N).
outcome(Case,Outcome) :- decided_by(Case,N), rule(N,Case,Outcome).
