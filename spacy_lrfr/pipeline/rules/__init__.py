"""`lrfr_relation_ruler`: rules that add a relation or veto one. docs/correct.md describes them."""
