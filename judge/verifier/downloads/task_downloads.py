"""The downloads of one task's sandboxes."""

from collections.abc import Callable
from dataclasses import replace

from judge.records.task import Task
from judge.verifier.downloads.hindrance import describe, what_stopped
from judge.verifier.downloads.log import DownloadLog
from judge.verifier.downloads.signs import files_show_download
from judge.verifier.network import Network
from judge.verifier.results import Verification
from sandbox.base import Refused, Sandbox, SandboxError
from sandbox.downloads.access import Access, Download, Requester
from sandbox.downloads.store import TaskStore


class DownloadsNoticed(SandboxError):
    """Work that showed no sign of downloading has lacked the network. In a fresh sandbox it will have the proxy."""


class TaskDownloads:
    """Safe to share between threads."""

    def __init__(self, task: Task, access: Access, log: DownloadLog) -> None:
        self.access, self._task, self._log = access, task, log
        self.store = TaskStore(access.store, access.task, access.max_bytes)
        self._signs: dict[str, bool] = {}
        self._is_noticed = access.refresh_before is not None
        self._has_proxy = True

    def shown_in(self, *folders: str) -> bool:
        """Whether the code in those folders of the task shows a sign of downloading."""
        for folder in folders:
            if folder not in self._signs:
                self._signs[folder] = files_show_download(self._task.files(folder))
        return any(self._signs[folder] for folder in folders)

    def allow(self, sandbox: Sandbox, requester: Requester, network: Network, *, expected: bool = False) -> bool:
        """Give the proxy to the commands that start from now on, if it may be of use. Says whether they have it."""
        self.take(sandbox)
        expected = expected or self._is_noticed
        if requester == "model":  # without --replay-network, it could get only what is stored
            expected = self.access.replay_network and network.cut
        if network.hosts == () or not self._has_proxy or not (expected or self.store.has_answers):
            sandbox.route_downloads(None)
            return False
        try:
            sandbox.route_downloads(replace(self.access, requester=requester, granted_hosts=network.hosts))
        except Refused:  # by an engine that has no proxy
            self._has_proxy = False
            return False
        except SandboxError as error:
            if not network.on and requester == "task":
                raise
            self._log.warn_once(f"Downloads are not being recorded or replayed: {error}")
            return False
        return True

    def take(self, sandbox: Sandbox) -> list[Download]:
        """What the sandbox has asked for since the last call."""
        downloads = sandbox.take_downloads()
        self._log.add(self._task.name, downloads)
        return downloads

    def notice(self, network: Network) -> bool:
        """For work that ran without the proxy and lacked the network. Says whether another try will have the proxy."""
        if self.access.offline or network.hosts == () or not self._has_proxy:
            return False
        self._is_noticed = True
        return True

    def run_verifier(
        self, sandbox: Sandbox, network: Network, run: Callable[[], Verification], *, expected: bool
    ) -> Verification:
        has_proxy = self.allow(sandbox, "task", network, expected=expected)
        result = run()
        if not has_proxy and not result.could_run and network.cut and self.notice(network):
            raise DownloadsNoticed("The verifier turned out to need downloads. Run it again.")
        if stopped_by := what_stopped(result, self.take(sandbox)):
            result.could_run, result.lacked_download = False, True
            result.error = f"The verifier could not get what it needs from the network. {describe(stopped_by)}"
        return result


def folders_of(name: str, step: str | None) -> list[str]:
    return [name, f"steps/{step}/{name}"] if step else [name]
