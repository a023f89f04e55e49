"""Spawning ranks, and joining them over a socket."""
import harness


class Case(harness.Case):
    def scene(self, ranks, *words, mode="processes", **how):
        directory = self.directory / mode / "outer"
        (directory / "inner").mkdir(parents=True)
        options = ["--ranks-as", mode]
        return harness.run(harness.build("spawn_scenes.c"), ranks, words, options=options, cwd=directory, **how)


class Spawn(Case):
    def test_commands_share_one_world(self):
        self.assertEqual(self.scene(2, "two").stdout.splitlines(), [
            "0 of 3, command 0, 2 parents, [a b] in outer",
            "1 of 3, command 0, 2 parents, [a b] in outer",
            "2 of 3, command 1, 2 parents, [] in inner",
            "ok"])

    def test_children_spawn_in_turn(self):
        self.assertCountEqual(self.scene(3, "family", mode="auto").stdout.splitlines(), [
            "0 of 1, command 0, 1 parents, [grandchild] in outer",
            "0 of 1, command 0, 3 parents, [child] in outer",
            "ok"])

    def test_a_child_that_has_ended_still_gives_its_receipts(self):
        settings = {"mpi.buffered_limit": 8, "nic.message_rate": "0.1M/s", "simulation.universe_size": 2}
        self.assertEqual(self.scene(1, "early", ppn=1, settings=settings).stdout, "ok\n")

    def test_a_child_that_has_ended_makes_room_for_the_next(self):
        room_for_one = {"simulation.universe_size": 2}
        self.assertEqual(self.scene(1, "in-turn", settings=room_for_one).stdout.count("[one of several]"), 4)
        result = self.scene(1, "family", mode="auto", settings=room_for_one, status=harness.FAILURE)
        self.assertIn("room for 2 ranks, and 3 are needed", result.stderr)

    def test_a_wrapped_program_has_room_to_spawn(self):
        result = harness.run("env", 1, [harness.build("spawn_scenes.c"), "family"], cwd=self.directory)
        self.assertIn("[grandchild]", result.stdout)

    def test_a_missing_program_is_an_error_at_all_parents(self):
        self.assertEqual(self.scene(2, "missing").stdout, "ok\n")

    def test_a_program_without_mpi_does_not_hang(self):
        self.assertIn("to call MPI_Init", self.scene(1, "other", "true", status=harness.FAILURE).stderr)

    def test_fibers_say_what_to_do(self):
        self.assertIn("--ranks-as processes", self.scene(1, "family", mode="fibers", status=harness.FAILURE).stderr)


class Join(Case):
    def test_join(self):
        for mode in ("fibers", "processes"):
            self.assertEqual(self.scene(2, "join", mode=mode).stdout, "ok\n")
