"""The operators: the steps from an event to an action. Each is the only way to make a record of its class.

| File             | Operator                              | Gives                                          |
|------------------|---------------------------------------|------------------------------------------------|
| `contexts.py`    | `project_context`, `assemble_context` | What the other operators may read              |
| `evidence.py`    | `admit`                               | Evidence, from raw data                        |
| `claims.py`      | `form_claim`                          | A claim, from evidence                         |
| `features.py`    | `compute_feature`                     | A feature, from evidence                       |
| `meaning.py`     | `interpret`                           | A meaning, from evidence and features          |
| `signals.py`     | `signal`, `rewrap`                    | A signal, from a meaning                       |
| `aggregation.py` | `aggregate`                           | An aggregate, from a window of signals         |
| `actions.py`     | `select_action`                       | An action, from an aggregate                   |
| `transport.py`   | `transport`                           | A meaning, from the signal of another purpose  |

`action_policy.py` has the part of `select_action` that says what is blocked and who must be asked.
`choices.py` has the part that finds the best match among actions that exclude each other.

An operator never raises because of its inputs. It returns one of the results in `algebra/results.py`, and writes that
result to its context's transaction.
"""
