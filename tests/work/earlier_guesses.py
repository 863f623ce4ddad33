"""Tables on which format 2 acted without the questions that are now asked, with the calls that were saved."""

import numpy as np
import pandas as pd

import xtile_widget as xt

G = xt.example()[["pgr", "age", "size", "rfstime", "status"]][:200].rename(columns={"pgr": "PgR (fmol)"})
ROWS = np.arange(len(G))
SURGERY = pd.Timestamp("2005-01-01") + pd.to_timedelta(ROWS * 7, "D")
END = SURGERY + pd.to_timedelta(G["rfstime"].to_numpy(), "D")
DATED = G.assign(
    surgery=SURGERY,
    death_date=END.where((G["status"] == 1) | (ROWS % 20 == 0)),
    last_contact=END - pd.to_timedelta(5 * G["status"].to_numpy(), "D"),
    status=G["status"].map({0: "Alive", 1: "Dead"}),
)
TIMED = {"marker": "size", "time": "rfstime", "event": "status"}
CUTS = {
    "formulas": (G, TIMED | {"marker": "z", "derive": ["r = PgR (fmol) / age", "z = log(r)"]}),
    "rows": (
        pd.concat([G, G[:50].assign(size=G["size"][:50] + 9)]).rename_axis("patient_id").reset_index(),
        TIMED | {"one_row_each": True},
    ),
    "alive": (DATED, TIMED | {"time": ["death_date", "last_contact"], "start": "surgery"}),
    "contact": (DATED, TIMED | {"time": "last_contact", "start": "surgery"}),
    "age": (G, TIMED | {"time": "age"}),
    "endpoint": (
        G.assign(**{"OS": G["status"], "OS.time": G["rfstime"], "PFI.time": G["rfstime"] // 2 + 1}),
        TIMED | {"time": "PFI.time", "event": "OS"},
    ),
    "day_numbers": (G.assign(surgery=38_000 + 7 * ROWS), TIMED | {"where": "surgery >= 2006"}),
}
COUNTS = pd.DataFrame({f"G{gene}": (ROWS * (gene + 3) % 101 + 5) * (gene + 1) * (1 + ROWS % 3) for gene in range(40)})
BY_ID = COUNTS.rename("S{}".format), G.rename("S{}".format)
