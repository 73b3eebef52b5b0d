"""One seed's story: a stormy time of faults and commands, then calm, then the reckoning."""

from datetime import timedelta
from unittest.mock import patch

from owed.commands import ResumeJobs, ResumeWorkspace
from owed_ledger.decisions import planning, releasing
from tests.simulation import ending
from tests.simulation.agents import Agent
from tests.simulation.almanac import STEP_SECONDS
from tests.simulation.checker import Checker
from tests.simulation.database import Database
from tests.simulation.operators import AGENTS, JOBS, Operator
from tests.simulation.replay import compare_with_replay
from tests.simulation.services import Dispatcher, LedgerService, Scheduler
from tests.simulation.world import Violation, World, seconds

_STORM_SECONDS = 240
_MOST_MINUTES_TO_DRAIN = 30


class Failed(Exception):
    def __init__(self, seed, cause):
        self.rule = cause.rule if isinstance(cause, Violation) else "no exception"
        detail = cause if isinstance(cause, Violation) else repr(cause)
        super().__init__(
            f"seed {seed}: {detail}\nreproduce: .venv/bin/python -m tests.simulation --seed {seed}"
        )


def simulate(seed):
    simulation = Simulation(seed)
    try:
        # Plans here are short, and would otherwise never be drafted or released across batches.
        with patch.object(planning, "SLOTS_PER_STEP", 1), patch.object(releasing, "LINES_PER_PART", 1):
            simulation.run()
    except Exception as cause:
        raise Failed(seed, cause) from cause
    return simulation


class Simulation:
    def __init__(self, seed):
        world, database = self.world, self.database = World(seed), Database()
        self.checker = Checker(database, world.tally)
        ledger = self.ledger = LedgerService(world, database, self.checker)
        for name in AGENTS:
            journal = {}
            ledger.agents += [Agent(world, name, journal, ledger) for _ in range(world.pick(1, 2))]
        self.schedulers = [Scheduler(world, database, ledger) for _ in range(world.pick(1, 2))]
        ledger.followers = [*self.schedulers, Dispatcher(world, database, ledger.agents)]
        self.processes = [ledger, *ledger.followers, *ledger.agents]
        self.operator = Operator(world, database, ledger)

    def run(self):
        world = self.world
        self._boot_all()
        for job in JOBS[: world.pick(1, 2, 2)]:
            self.operator.ask(self.operator.edit(job))
        self._storm()
        if world.fault("outage of everything", 0.5):
            self._outage(world.pick(70, 200, 600, 3_600, 90_000))
        self._storm()
        self._calm()

    def _boot_all(self):
        for process in self.processes:
            process.boot()

    def _storm(self):
        world = self.world
        for action, times in (
            (self.operator.act, world.pick(3, 12, 25)),
            (self._strike, world.pick(1, 3, 7)),
        ):
            for _ in range(times):
                # Whole half minutes make commands and faults coincide with periods.
                delay_seconds = world.random.uniform(1, _STORM_SECONDS)
                world.after(-(-delay_seconds // 30) * 30 if world.chance(0.15) else delay_seconds, action)
        world.run_for(_STORM_SECONDS)

    def _strike(self):
        world = self.world
        process = world.pick(self.ledger, *self.processes, *self.ledger.agents)
        span_seconds = world.pick(1, 10, 35, 70, 130)
        match world.pick("crash", "crash", "freeze", "other"):
            case "crash" if world.fault(f"{process.kind} crashed"):
                process.crash()
                world.after(span_seconds, process.boot)
                if isinstance(process, Agent) and world.fault("journal lost", 0.4):
                    process.journal.clear()
            case "freeze" if world.fault(f"{process.kind} frozen"):
                process.frozen_until = world.now + seconds(span_seconds)
            case "other" if isinstance(process, Agent):
                if world.fault("link cut"):
                    process.later(0, process.relink)
            case "other":
                self._step_clocks(span_seconds)

    def _step_clocks(self, span_seconds):
        world = self.world
        sign, direction = world.pick((1, "forward"), (-1, "back"))
        if world.fault(f"clock stepped {direction}"):
            for process in world.pick([self.ledger], self.schedulers[:1], [self.ledger, *self.schedulers]):
                process.clock_error += seconds(sign * span_seconds)
                process.wake()

    def _outage(self, span_seconds):
        world = self.world
        for _ in range(2):  # The second time for those that were about to be restarted.
            for process in self.processes:
                process.crash()
            world.run_for(span_seconds / 2)
        self._boot_all()

    def _calm(self):
        world, database = self.world, self.database
        world.calm = True
        for process in self.processes:
            process.clock_error = timedelta(0)
            process.wake()
        self._boot_all()
        # Freezes must end, the ledger's time must be caught up with, and delayed commands must arrive.
        settled_at = max(
            world.now, self.ledger.ledger.book.now, *(each.frozen_until for each in self.processes)
        )
        world.run_for((settled_at - world.now).total_seconds() + 75)
        for command in (ResumeWorkspace(), *(ResumeJobs(job=job) for job in JOBS)):
            self.operator.ask(command)
        start = self._drain()
        longest_seconds = max(STEP_SECONDS.values())
        world.run_for(longest_seconds + 45)
        ending.check_running(database, self.checker, start, start + seconds(longest_seconds))
        ending.check_answers(database, self.checker.almanac, world.now - seconds(10), world.tally)
        compare_with_replay(database, self.ledger.ledger.book)
        world.tally["effects", "all"] += sum(map(len, self.checker.provider.effects.values()))

    def _drain(self):
        """Returns the instant from which every period must run."""
        for _ in range(_MOST_MINUTES_TO_DRAIN * 4):
            self.world.run_for(15)
            stuck = ending.in_hand(self.database, before=self.world.now - seconds(45))
            if not stuck and not self.checker.provider.may_act:
                return self.world.now
        raise Violation("no job stops quietly", f"still under way: {stuck[:1]}")
