"""Downloads, from servers that the tests start on loopback."""

import contextlib
import gzip
import http.server
import math
import shutil
import socket
import subprocess
import threading
import time

import pytest

from profviewer.formats.read import read_profile
from profviewer.model.profile import Lib
from profviewer.symbols.find import servers
from profviewer.system.paths import cache_dir
from profviewer.system.progress import Cancelled, Progress
from tests.support import DEMOS
from tests.symbols.helpers import (
    bare_profile,
    chains,
    lib_named,
    llvm_chains,
    run,
    sample_names,
    symbolizer_for,
    tool,
)
from tests.symbols.programs import build, elf_lib, every_address, functions
from tests.workspace.code.sessions import open_file, source_of

A, B = DEMOS / "native" / "a", DEMOS / "native" / "b"
LIB = lib_named(read_profile(A / "run1.json.gz"), "particles")
PROFILE = bare_profile(LIB, [5602])
DEBUGINFO = f"/buildid/{LIB.code_id}/debuginfo"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(servers, "_RETRY_PAUSE", 0)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.logins.append(self.headers.get("Authorization"))
        body, headers = self.server.files.get(self.path, (None, {}))
        if self.server.stalls:
            self.server.released.wait(20)
        elif self.server.faults:
            self.send_error(self.server.faults.pop(0))
        elif body is None:
            self.send_error(404)
        else:
            self.send_response(302 if "Location" in headers else 200)
            for header in ({"Content-Length": len(body)} | headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.stalls = {}, [], False
        server.logins, server.faults = [], []
        server.released = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def cached():
    return [path for path in cache_dir().rglob("*") if path.is_file()]


# Older versions of debuginfod have no option to listen on loopback alone.
LOOPBACK_ONLY = """
#include <arpa/inet.h>
#include <sys/syscall.h>
#include <unistd.h>
int bind(int socket, const struct sockaddr *to, socklen_t size) {
    if (to->sa_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &((struct sockaddr_in *)to)->sin_addr);
    if (to->sa_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &((struct sockaddr_in6 *)to)->sin6_addr);
    return syscall(SYS_bind, socket, to, size);
}
"""


@contextlib.contextmanager
def debuginfod(folder):
    """Serve a folder of three files. Yields once they are all indexed."""
    run("gcc -shared -fPIC -x c - -o loopback.so", folder.parent, LOOPBACK_ONLY)
    environment = {"LD_PRELOAD": str(folder.parent / "loopback.so")}
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [tool("debuginfod"), "-vvv", "-d", ":memory:", "-p", str(port), "-F", folder]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    ) as process:
        watchdog = threading.Timer(30, process.kill)
        watchdog.start()
        try:
            recorded = 0
            for line in process.stdout:
                if (recorded := recorded + (b" atype=" in line)) == 3:
                    break
            else:
                pytest.fail("debuginfod did not index the folder")
            threading.Thread(target=process.stdout.read, daemon=True).start()
            yield f"http://127.0.0.1:{port}"
        finally:
            watchdog.cancel()
            process.kill()


def test_real_debuginfod(tmp_path, monkeypatch):
    binary = build(tmp_path)
    lib, addresses = elf_lib(binary, "/gone/app"), every_address(functions(binary))
    want = llvm_chains(binary, addresses)
    (tmp_path / "served").mkdir()
    shutil.copy(binary, tmp_path / "twin")
    run("dwz -m served/common.debug app twin", tmp_path)
    run("objcopy --only-keep-debug app served/app.debug", tmp_path)
    run("strip app -o served/app", tmp_path)
    with debuginfod(tmp_path / "served") as url:
        monkeypatch.setenv("DEBUGINFOD_URLS", url)
        symbolizer = symbolizer_for(debuginfod=True)
        assert chains(symbolizer, lib, addresses) == want
    for each in (symbolizer, symbolizer_for()):  # the second has only the cache
        assert chains(each, lib, addresses) == want
        status = each.status(lib)
        assert (status.origin, status.has_code, status.why) == ("server", True, None)


def test_servers_are_off_until_turned_on(server):
    server.files[DEBUGINFO] = (A / "particles").read_bytes(), {}
    symbolizer = symbolizer_for()
    assert sample_names(symbolizer.symbolicate(PROFILE)) == [["0x15e2"]]
    assert server.asked == []
    symbolizer.use_servers(debuginfod=True, servers=())
    symbolizer.search_again()
    assert sample_names(symbolizer.symbolicate(PROFILE)) == [["checksum"]]
    symbolizer_for(debuginfod=True).symbolicate(PROFILE)
    assert server.asked == [DEBUGINFO]


def test_no_cache_leaves_nothing_behind(server):
    server.files[DEBUGINFO] = (A / "particles").read_bytes(), {}
    symbolizer = symbolizer_for(debuginfod=True, use_cache=False)
    assert sample_names(symbolizer.symbolicate(PROFILE)) == [["checksum"]]
    symbolizer.close()
    assert cached() == []


@pytest.mark.parametrize(
    ("body", "headers", "why"),
    [
        ((B / "particles").read_bytes(), {}, "not this build"),
        (b"<html>sign in</html>", {}, "not this build"),
        (b"\x7fELF", {"Content-Length": 99}, "closed early"),
        (b"\x7fELF", {"Content-Length": 1 << 40}, "larger than"),
    ],
    ids=["other build", "web page", "cut short", "huge"],
)
def test_bad_downloads_are_not_used(server, body, headers, why):
    server.files[DEBUGINFO] = body, headers
    status = symbolizer_for(debuginfod=True).status(LIB)
    assert status.found is None
    assert why in status.why
    assert cached() == []


def test_silent_server_times_out_once(server, monkeypatch):
    server.stalls = True
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    symbolizer = symbolizer_for(debuginfod=True)
    for lib in (LIB, Lib("other", code_id="ab" * 20)):
        assert "timed out" in symbolizer.status(lib).why
    assert server.asked == [DEBUGINFO]


def test_download_can_be_cancelled(server):
    server.stalls = True
    cancel = threading.Event()

    def cancel_once_asked():
        while not server.asked and not server.released.is_set():
            time.sleep(0.01)
        cancel.set()

    threading.Thread(target=cancel_once_asked, daemon=True).start()
    symbolizer = symbolizer_for(debuginfod=True)
    with pytest.raises(Cancelled):
        symbolizer.symbolicate(PROFILE, Progress(cancel=cancel))
    server.stalls, server.files[DEBUGINFO] = False, ((A / "particles").read_bytes(), {})
    assert sample_names(symbolizer.symbolicate(PROFILE)) == [["checksum"]]


def test_symbol_server(server):
    identity = "0123456789ABCDEF0123456789ABCDEF2"
    text = f"MODULE windows x86_64 {identity} a b.pdb\nFUNC 1000 30 0 run()\n"
    path = f"/sym/a%20b.pdb/{identity}/a%20b.sym"
    server.files[path] = gzip.compress(text.encode()), {"Content-Encoding": "gzip"}
    symbolizer = symbolizer_for(servers=(server.url.replace("//", "//me:secret@") + "/sym/",))
    lib = Lib("a b.dll", debug_name="a b.pdb", debug_id=identity)
    assert sample_names(symbolizer.symbolicate(bare_profile(lib, [0x1004]))) == [["run()"]]
    assert server.url + path in symbolizer.status(lib).searched

    server.asked.clear()
    symbolizer.status(
        Lib("../x", debug_name="../../admin", debug_id="AB" * 16 + "0", code_id="../y")
    )
    assert server.asked == []


def test_a_login_goes_to_the_server_alone(server, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login other password private\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.files[DEBUGINFO] = b"", {"Location": "/moved"}
    server.files["/moved"] = (A / "particles").read_bytes(), {}
    for login, sent in (("", None), ("me:%C3%A9@", "Basic bWU6w6k=")):
        monkeypatch.setenv("DEBUGINFOD_URLS", server.url.replace("//", f"//{login}"))
        server.logins.clear()
        assert symbolizer_for(debuginfod=True, use_cache=False).status(LIB).origin == "server"
        assert server.logins == [sent, None]


def test_a_redirect_to_a_local_file_is_refused(server):
    server.files[DEBUGINFO] = b"", {"Location": (A / "particles").as_uri()}
    assert "could not be downloaded" in symbolizer_for(debuginfod=True).status(LIB).why
    assert cached() == []


def test_the_size_limit_counts_unpacked_bytes(server, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_MAXSIZE", str(1 << 20))
    server.files[DEBUGINFO] = gzip.compress(bytes(8 << 20)), {"Content-Encoding": "gzip"}
    assert "larger than" in symbolizer_for(debuginfod=True).status(LIB).why
    assert cached() == []


def test_the_proxy_of_the_environment_is_used(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    # Only a proxy is asked for a whole address.
    server.files[server.url + DEBUGINFO] = (A / "particles").read_bytes(), {}
    assert symbolizer_for(debuginfod=True).status(LIB).origin == "server"


def names(symbolizer):
    return sample_names(symbolizer.symbolicate(PROFILE))


@pytest.mark.parametrize("faults", [[403, 403], [400, 400], [500] * 6])
def test_a_file_that_is_refused_does_not_drop_the_server(server, faults):
    server.files[DEBUGINFO], server.faults = ((A / "particles").read_bytes(), {}), [*faults]
    symbolizer = symbolizer_for(debuginfod=True)
    why = symbolizer.status(Lib("other", code_id="ab" * 20)).why
    assert ("HTTP status" in why) == (faults[0] != 403)
    assert names(symbolizer) == [["checksum"]]


@pytest.mark.parametrize(
    ("limit", "faults", "is_found"),
    [("", 2, True), ("", 3, False), ("0", 1, False), ("4", 4, True)],
)
def test_a_busy_server_is_asked_again(server, monkeypatch, limit, faults, is_found):
    monkeypatch.setenv("DEBUGINFOD_RETRY_LIMIT", limit)
    server.files[DEBUGINFO], server.faults = ((A / "particles").read_bytes(), {}), [503] * faults
    assert (names(symbolizer_for(debuginfod=True)) == [["checksum"]]) == is_found
    assert server.asked == [DEBUGINFO] * (faults + is_found)


@pytest.mark.parametrize(
    ("text", "seconds"), [("", 90), ("soon", 90), ("5", 5), ("0", math.inf), ("-1", math.inf)]
)
def test_the_timeout_is_read_as_debuginfod_reads_it(server, monkeypatch, text, seconds):
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", text)
    assert servers.DownloadLimits.of_debuginfod().silence == seconds
    server.files[DEBUGINFO] = (A / "particles").read_bytes(), {}
    assert names(symbolizer_for(debuginfod=True)) == [["checksum"]]


def test_a_folder_serves_through_a_file_url(tmp_path, monkeypatch):
    folder = tmp_path / "a mirror" / "buildid" / LIB.code_id
    folder.mkdir(parents=True)
    (folder / "debuginfo").touch()
    shutil.copy(A / "particles", folder / "executable")
    urls = (tmp_path / "absent").as_uri(), (tmp_path / "a mirror").as_uri()
    monkeypatch.setenv("DEBUGINFOD_URLS", " ".join(urls))
    symbolizer = symbolizer_for(debuginfod=True)
    assert names(symbolizer) == [["checksum"]]
    assert symbolizer.status(LIB).why is None


def test_debuginfods_own_cache_is_read_and_its_empty_files_are_misses(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path))
    absent = symbolizer_for().status(LIB).why
    (tmp_path / LIB.code_id).mkdir()
    (tmp_path / LIB.code_id / "debuginfo").touch()
    assert symbolizer_for().status(LIB).why == absent
    shutil.copy(A / "particles", tmp_path / LIB.code_id / "executable")
    assert names(symbolizer_for()) == [["checksum"]]


def test_a_damaged_download_is_fetched_again(server):
    server.files[DEBUGINFO] = (A / "particles").read_bytes(), {}
    names(symbolizer_for(debuginfod=True))
    (download,) = cached()
    download.write_bytes(download.read_bytes().replace(b"checksum", b"chucksum"))
    assert names(symbolizer_for(debuginfod=True)) == [["checksum"]]
    assert server.asked == [DEBUGINFO] * 2


def test_downloads_need_no_cache_that_can_be_written(server):
    cache_dir().parent.write_text("a file, where the cache would be")
    server.files[DEBUGINFO] = (A / "particles").read_bytes(), {}
    assert names(symbolizer_for(debuginfod=True)) == [["checksum"]]


def test_source_comes_from_debuginfod_only_with_consent_and_is_then_kept(server, tmp_path):
    for name in ("run1.json.gz", "particles"):
        shutil.copy(A / name, tmp_path)

    def listing(**options):
        session = open_file(tmp_path / "run1.json.gz", **options)
        with contextlib.closing(session):
            return source_of(session, "checksum")

    missing = listing()
    assert missing.found.text is None and server.asked == []
    assert listing(debuginfod=True).problem.searched[-1].startswith(server.url)
    text = next(A.rglob(missing.file.rpartition("/")[2])).read_bytes()
    server.files[f"/buildid/{LIB.code_id}/source{missing.file}"] = text, {}
    assert listing(debuginfod=True).found.text == text.decode()
    server.asked.clear()
    assert listing().found.is_downloaded and server.asked == []
