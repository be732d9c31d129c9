"""An rdpmc in generated code, or in code that is loaded late, gives its PMD too."""

import tap
from launching import Case, pfmrun, run

# A machine with a PMU counts the real event, and there the instruction could read another counter.
CLOCK = {"PFMCOMPAT_MAP": "*=task-clock", "PFMCOMPAT_PMU": "amd64"}


class LateCode(Case):
    def passes(self, *words, forms=("relinked", "archive", "inside")):
        for form in forms:
            program = self.program(f"rdpmc-late-{form}")
            launchers = {"relinked": [run, pfmrun], "archive": [run], "inside": [pfmrun]}[form]
            for launch in launchers:
                self.succeeds(launch(program, *words, env=CLOCK))

    def test_generated_code(self):
        for how in ["protected", "writable", "mapped", "early-protected", "early-writable"]:
            self.passes(how)

    def test_plug_in_and_its_constructor(self):
        for how in ["plain", "deep", "namespace"]:
            self.passes(how, self.program("librdpmc-plug-in.so"))

    def test_new_code_without_the_instruction_changes_nothing(self):
        self.passes("harmless", forms=["relinked", "inside"])


tap.main()
