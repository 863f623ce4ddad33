import subprocess
import sys

NEW_FILE = """
from dataclasses import dataclass

import numpy as np

from xtile_widget.cutpoints.outcomes.numeric import Numeric


@dataclass(frozen=True)
class Titre(Numeric):
    kind = "titre"

    @classmethod
    def read(cls, table, options):
        if options.outcome != "titre":
            return None
        return cls(options, "log titre").reading_of(np.log2(table["titre"].to_numpy(float)))
"""

USE = """
import sys
import numpy as np
import xtile_widget as xt
from xtile_widget.cutpoints import outcomes

outcomes.__path__.append(sys.argv[1])
exec(open(outcomes.__file__).read(), vars(outcomes))  # As if the file had been in the folder all along.
table = xt.example().assign(titre=lambda table: table["er"] + 1, logged=lambda table: np.log2(table["titre"]))
analysis, expected = (xt.XTile(table, "pgr", outcome=name) for name in ("titre", "logged"))
assert analysis.best().kind == "titre" and analysis.test(1, 99).threshold == expected.test(1, 99).threshold
assert "log titre" in analysis.report(sys.argv[1] + "/report.html").read_text("utf-8")
assert xt.Division.load(analysis.best().save(sys.argv[1] + "/cuts.json")) == analysis.best()
assert xt.screen(table, features=["pgr"], outcome="titre", cuts=2)["cuts"].item() == expected.best().cuts
explorer = analysis.widget()
explorer.wait()
assert "log titre" in explorer.heading.value and "Corrected P" in explorer.view.answer.value
"""


def test_a_new_outcome_is_one_new_file(tmp_path):
    (tmp_path / "titre.py").write_text(NEW_FILE)
    ran = subprocess.run([sys.executable, "-c", USE, str(tmp_path)], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
