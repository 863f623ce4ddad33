"""`xtile discover`."""

import sys
from argparse import Namespace
from dataclasses import asdict

from xtile_widget.api.discovery import Discovery
from xtile_widget.cli.inputs import read_searched_files
from xtile_widget.cli.output import formatter_of, say, say_json, write_csv
from xtile_widget.core.execution.parallel import reporting
from xtile_widget.work.recipes import SignatureRecipe


def run(arguments: Namespace) -> None:
    tables, sample_id = read_searched_files(arguments)
    recipe = SignatureRecipe.from_mapping(vars(arguments) | {"sample_id": sample_id})
    with reporting(True, "Discovering") as report:
        found = Discovery.run(recipe, tables, report)
    deliver(found, arguments)


def deliver(found: Discovery, arguments: Namespace) -> None:
    signature = found.signature and found.signature_at(found.reopened_at)
    if arguments.genes:
        write_csv(arguments.genes, (found.gene_list or found.important_genes()).to_frame())
    if arguments.report:
        found.report(arguments.report)
    if arguments.figure:
        found.figure(arguments.figure)
    if arguments.save_work:
        found.save(arguments.save_work)
    if arguments.save and signature is not None:
        signature.save(arguments.save)
    elif arguments.save:
        print("xtile: there is no signature, so none was saved.", file=sys.stderr)

    formatter = formatter_of(arguments)
    pinned = [signature] if signature and signature.pinned else []
    if not arguments.json:
        say(*(result.to_text(formatter=formatter) for result in (found, *pinned)))
        return
    genes = found.grid.genes(found.reopened_at) if pinned and found.reopened_at else found.to_frame()
    cases = int(found.study.is_case.sum())
    say_json(
        {
            f"nested_{found.study.target.measure.lower()}": found.nested,
            "nested_se": found.nested_se,
            "p": found.p,
            "signature": signature and {"genes": signature.genes, "table": genes.reset_index().to_dict("records")},
            "n": len(found.samples),
            **({"events": cases} if found.study.has_times else {"cases": cases, "positive": found.study.positive}),
            "settings": asdict(found.settings),
            "notes": [formatter.format(sentence) for result in (found, *pinned) for sentence in result.sentences()],
        }
    )
