"""Find the copies and the versions of each content.

A matcher either gives each content a key, as `exact` does with the digest, or proposes and
verifies pairs, as `pictures` and `videos` do. `steps` is the skeleton of the latter kind.
"""
