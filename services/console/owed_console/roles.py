"""Who may do what. A refusal depends on the token alone, so it tells nothing of another workspace."""

from typing import Literal

from pydantic import BaseModel

from owed import commands
from owed.errors import Denied
from owed.tokens import ROLE_RANKS, Role, Token

Need = Role | Literal["installation"]
"""A role in the workspace concerned, or an installation-wide admin."""

COMMAND_NEEDS: dict[type[BaseModel], Need] = {
    commands.CreateWorkspace: "installation",
    commands.DeclareRestore: "installation",
    commands.SetWorkspace: "admin",
    commands.ApplyJobs: "admin",
    commands.RemoveJobs: "admin",
    commands.SuspendWorkspace: "operator",
    commands.ResumeWorkspace: "operator",
    commands.PauseJobs: "operator",
    commands.ResumeJobs: "operator",
    commands.RunNow: "operator",
    commands.Recover: "operator",
    commands.Kill: "operator",
    commands.Dispose: "operator",
    commands.Reopen: "operator",
    commands.Reconcile: "operator",
    commands.ReplaceContent: "operator",
    commands.CreatePlan: "operator",
    commands.AmendPlan: "operator",
    commands.ReleasePlan: "operator",
    commands.CancelPlan: "operator",
}


def allows(token: Token, need: Need, workspace: str | None) -> bool:
    return _refusal(token, need, workspace) is None


def require(token: Token, need: Need, workspace: str | None) -> None:
    if refusal := _refusal(token, need, workspace):
        raise Denied(f"the token {token.name!r} {refusal}")


def _refusal(token: Token, need: Need, workspace: str | None) -> str | None:
    if token.workspace is None:
        return None
    if need == "installation":
        return f"is for the workspace {token.workspace!r}, and this needs an installation-wide admin token"
    if workspace != token.workspace:
        return (
            f"is only for the workspace {token.workspace!r}: set OWED_WORKSPACE to that, or use another token"
        )
    if ROLE_RANKS[token.role] < ROLE_RANKS[need]:
        return f"has the role {token.role}, and this needs the role {need}"
    return None
