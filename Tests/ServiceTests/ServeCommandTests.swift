import Foundation
import Primitives
import Profiles
import TestSupport
import Testing

/// The real binary: its streams, its socket's file, and how it ends.
struct ServeCommandTests {
  private let runner: CommandRunner
  private let socket: String

  init() throws {
    runner = try CommandRunner.withStore()
    socket = runner.scratch["socket"].path
  }

  private func serve(_ flags: String...) throws -> RunningCommand {
    let server = try runner.launch(["secstore", "serve", "--json", "--socket", socket] + flags, input: .pipe)
    try server.expect("socket")
    return server
  }

  private func mode() throws -> String {
    try runner.script("stat -c '%a %g' socket").requireSuccess().lines.joined()
  }

  @Test func everyRequestIsAnsweredBeforeTheInputEndsIt() throws {
    let gets = (1...300).map { request("get", #"{"key":"k"}"#, id: $0) }
    let lines = [request("put", #"{"key":"k","value":{"a": 1.0}}"#, id: 0)] + gets
    let answers = try runner.succeed("serve", input: lines.joined(separator: "\n")).lines.map(Answer.init)
    #expect(answers.map(\.id) == (0...300).map(String.init))
    #expect(try runner.succeed("get", "k").text == #"{"a": 1.0}"#)
    let readOnly = try runner.succeed("serve", "--read-only", input: lines[0] + "\n" + gets[0])
    #expect(try readOnly.lines.map { try Answer($0).code } == ["read_only", nil])
  }

  @Test func aReadThatWasAnsweredSurvivesAKillInTheLog() throws {
    try runner.succeed("put", "k", input: "7")
    let server = try runner.start("serve")
    try server.send(request("get", #"{"key":"k"}"#) + "\n")
    try server.expect(#""value":7"#)
    server.signal(SIGKILL)
    try server.wait()
    #expect(try runner.succeed("audit", "--type", "data_accessed", "--key", "k", "--json").lines.count == 1)
  }

  @Test func aSignalEndsTheSessionsAndRemovesTheSocket() throws {
    try runner.succeed(
      "user", "add", "ada@example.org", "--name", "Ada", "--password-file", "-", input: Client.password)
    let server = try serve()
    #expect(try mode() == "600 \(getegid())")
    let client = try Client(socket)
    #expect(try client.call("list").code == "login_required" && client.ask(Client.login("ada")).code == nil)
    try runner.succeed("rotate")
    #expect(try client.call("put", #"{"key":"k","value":1}"#).code == nil)
    server.signal(SIGTERM)
    let outcome = try server.wait()
    #expect(outcome.status == 128 + SIGTERM && outcome.errors == "", "\(outcome)")
    #expect(try runner.succeed("sessions", "--user", "ada@example.org", "--json").lines == [])
    #expect(!FileManager.default.fileExists(atPath: socket))
  }

  @Test func aSignalStillLetsClosingWaitForAnotherCommit() throws {
    let server = try runner.start("serve")
    try server.send(request("put", #"{"key":"k","value":1}"#) + "\n")
    try server.expect("revision")
    let (journalLock, turnstile) = (6, 7)
    let locks = try Directory(runner.store.path + "/catalog", on: LinuxFileSystem()).open(
      "lock", for: .updating)
    try #require(try locks.tryLock(byte: journalLock, .exclusive))
    server.signal(SIGTERM)
    _ = try Deadline(after: .seconds(60)).poll {
      try server.hasEnded || locks.isLockedByAnother(byte: turnstile)
    }
    locks.unlock(byte: journalLock)
    let outcome = try server.wait()
    #expect(outcome.status == 128 + SIGTERM && outcome.errors == "", "\(outcome)")
  }

  @Test func aFailedFsyncStopsTheServerSoThatARestartRecovers() throws {
    var traced = runner
    traced.wrapper = ["strace", "-f", "-o", "trace", "-e", "inject=fsync,fdatasync:error=EIO"]
    let broken = try traced.start("serve", "--json", "--socket", socket)
    try broken.expect("socket")
    #expect(try Client(socket).ask(Client.login("ada")).code == "sync_failed")
    #expect(try broken.wait().errorCode == "sync_failed")
    try runner.succeed("verify")
  }

  @Test func onlyAStaleSocketIsReplaced() throws {
    let first = try serve()
    #expect(try runner.run("serve", "--socket", socket).status == 6)
    first.signal(SIGKILL)
    try first.wait()
    let group = geteuid() == 0 ? 65534 : getegid()
    let second = try serve("--socket-group", String(group))
    #expect(try mode() == "660 \(group)" && Client(socket).call("ping").code == "login_required")
    try runner.script("echo precious > file; ln -s socket link").requireSuccess()
    second.signal(SIGKILL)
    try second.wait()
    for path in ["file", "link"] { #expect(try runner.run("serve", "--socket", path).status == 6) }
    #expect(try runner.script("test -L link && cat file").lines == ["precious"])
  }

  @Test func whatMakesNoSenseIsRefused() throws {
    let mistakes = [
      ["--socket-group", "users"], ["--socket", "s", "--read-only"], ["--socket", ""],
      ["--socket", "s", "--socket-group", "no such group"], ["--socket", "absent/s"],
      ["--socket", String(repeating: "s", count: 108)],
    ]
    for flags in mistakes { #expect(try runner.run(["serve"] + flags).status == 2, "\(flags)") }
  }

  /// The sockets are made for the test, and none is bound to a network address.
  @Test(arguments: [
    "s = socket(AF_INET); dup2(s.fileno(), 0)",
    "s = socket(AF_INET); activate(s)",
    "s = socket(AF_UNIX, SOCK_DGRAM); s.bind('socket'); activate(s)",
    "s = socket(AF_UNIX); s.bind(''); s.listen(); activate(s)",
    "s, _ = socketpair(); activate(s)",
  ])
  func onlyAListeningUnixSocketWithAPathIsServed(setUp: String) throws {
    let program = """
      from os import *
      from socket import *
      def activate(s):
          set_inheritable(dup2(s.fileno(), 3), True)
          environ.update(LISTEN_FDS='1', LISTEN_PID=str(getpid()))
      \(setUp)
      execvp('secstore', ['secstore', 'serve'])
      """
    let outcome = try runner.launch(["/usr/bin/python3", "-c", program], input: .data(Data())).wait()
    #expect(outcome.status == 2 && outcome.errors.contains("socket"), "\(outcome)")
  }
}
