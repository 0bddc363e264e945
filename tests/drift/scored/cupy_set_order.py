# expect: changed-input on the host
# remedy: PYTHONHASHSEED
import cupy

fields = {f"field{i}": cupy.arange(1000, dtype="f") * 1.37**i for i in range(20)}
print("sum", float(sum(fields[name] for name in set(fields)).get().astype("d").sum()))
