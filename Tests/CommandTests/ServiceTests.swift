import Foundation
import TestSupport
import Testing

/// The command under the limits that systemd and Kubernetes set.
@Suite struct ServiceTests {
  private static let scans = [
    ["verify"], ["export"], ["find", "k", "--where", "n=7"], ["rotate"],
    ["backup", "-", "--recipient", "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p"],
  ]

  private static func records(_ count: Int) -> String {
    (0..<count).map {
      #"{"key":"k\#($0)","value":{"n":\#($0),"pad":"\#(String(repeating: "x", count: 900))"}}"#
    }
    .joined(separator: "\n")
  }

  @Test func noCallOfTheResourcesGroupIsMade() throws {
    var runner = try CommandRunner.withStore()
    let calls =
      "setpriority,ioprio_set,sched_setaffinity,sched_setattr,sched_setparam,sched_setscheduler,mbind"
    runner.wrapper = ["strace", "-f", "--seccomp-bpf", "-qq", "-A", "-o", "calls", "-e", "trace=\(calls)"]
    try runner.succeed("import", runner.write("in.jsonl", Self.records(400)))
    for scan in Self.scans { try runner.run(scan).requireSuccess() }
    #expect(try runner.script("cat calls").requireSuccess().text == "")
  }

  @Test func withNoThreadToSpareTheWorkIsStillDone() throws {
    var runner = try CommandRunner.withStore()
    runner.wrapper = [
      "strace", "-A", "-o", "calls", "-e", "trace=clone,clone3", "-e", "inject=clone,clone3:error=EAGAIN",
    ]
    try runner.succeed("import", runner.write("in.jsonl", Self.records(400)))
    for scan in Self.scans { try runner.run(scan).requireSuccess() }
    #expect(try runner.succeed("export").lines.count == 400)
    #expect(try runner.script("cat calls").text.contains("INJECTED"))
    let shell = try runner.run("shell", input: "ls\n")
    #expect(shell.status == 1 && shell.errors.contains("TasksMax"), "\(shell)")
  }

  @Test(asRoot) func aVolumeThatBelongsToRootHoldsAStore() throws {
    let runner = try CommandRunner(unprivileged: true)
    mkdir(runner.store.path, 0o700)
    chown(runner.store.path, 0, 65534)
    chmod(runner.store.path, 0o2770)
    #expect(try !runner.succeed("init").errors.contains("warning"))
    try runner.succeed("put", "k", input: "1")
    // What fsGroup does at each start of a pod.
    try runner.script("chmod -R g+rwX store/*").requireSuccess()
    let read = try runner.succeed("get", "k")
    #expect(read.text == "1" && read.errors == "")
    #expect(try runner.script("find store/* -perm /077").requireSuccess().text == "")
    try runner.succeed("destroy", "--yes")
  }

  private static let asRoot: ConditionTrait = .enabled(if: geteuid() == 0, "only root can give files to root")

  /// A service's store, with a key file that root provides in a directory that only root can list or write.
  private func service(keyMode: mode_t = 0o440) throws -> CommandRunner {
    let runner = try CommandRunner.withStore(unprivileged: true)
    try runner.succeed("put", "k", input: "1")
    try runner.script("rm keys/*.anchor").requireSuccess()
    chown(runner.keyFile.path, 0, 65534)
    chmod(runner.keyFile.path, keyMode)
    chown(runner.scratch["keys"].path, 0, 0)
    chmod(runner.scratch["keys"].path, 0o711)
    return runner
  }

  @Test(asRoot) func aKeyThatRootProvidesOpensWithoutAWarning() throws {
    let runner = try service()
    let read = try runner.succeed("get", "k")
    #expect(read.text == "1" && read.errors == "")
    try runner.succeed("put", "k", input: "2")
    try runner.succeed("verify")
    #expect(try runner.run("rotate").errors.contains("Nothing was changed"))
  }

  @Test(asRoot, arguments: [(0o644, 0), (0o660, 4)] as [(mode_t, Int32)])
  func theRemedyForALooseKeyKeepsTheServiceIn(mode: mode_t, status: Int32) throws {
    let runner = try service(keyMode: mode)
    let outcome = try runner.run("get", "k")
    #expect(outcome.status == status && outcome.errors.contains("fsGroup"), "\(outcome)")
    #expect(outcome.errors.contains("As root, run: chmod 440") && !outcome.errors.contains("chmod 600"))
  }

  @Test(asRoot) func withoutAStateDirectoryLoginNamesTheFlagAndSyncWorks() throws {
    let runner = try service()
    try register(in: runner)
    let refused = try login(runner, Self.password)
    #expect(refused.errorCode == "secret_not_stored" && refused.errors.contains("--state-dir"), "\(refused)")
    try login(runner, Self.password, "--state-dir", "state").requireSuccess()
    try runner.succeed("sync", "add", "cloud", "rclone::local:remote")
    try runner.succeed("sync")
  }

  @Test func sessionsAndThrottlingWorkWithoutABootID() throws {
    let runner = try CommandRunner.withStore()
    try register(in: runner)
    var hidden = runner
    hidden.wrapper = [
      "strace", "-f", "-A", "-o", "calls", "-P", "/proc/sys/kernel/random/boot_id", "-e",
      "inject=openat:error=ENOENT",
    ]
    try login(hidden, Self.password).requireSuccess()
    #expect(try hidden.succeed("whoami").lines == [Self.email])
    #expect(try runner.succeed("whoami").lines == [Self.email])
    #expect(try runner.script("cat calls").text.contains("INJECTED"))
    for _ in 1...5 { #expect(try login(hidden, "wrong").status == 8) }
    #expect(try login(hidden, Self.password).errors.contains("Try again in"))
  }

  @Test func aKilledLoginIsInTheLog() throws {
    let runner = try CommandRunner.withStore()
    try register(in: runner)
    // The process dies at the moment that it starts to hash.
    try runner.write("die.c", "#include <signal.h>\nvoid crypt_rn(void) { raise(SIGKILL); }\n")
    try runner.script("gcc -shared -fPIC -o die.so die.c").requireSuccess()
    var dying = runner
    dying.environment["LD_PRELOAD"] = runner.scratch["die.so"].path
    #expect(try login(dying, "a guess").status == 128 + SIGKILL)
    let types = try runner.succeed("audit", "--json").jsonLines().compactMap { $0["eventType"] as? String }
    #expect(types.filter { $0.hasPrefix("login") } == ["login_attempt"])
  }

  @Test func aTypedPasswordGetsAnotherTry() throws {
    let runner = try CommandRunner.withStore()
    try register(in: runner)
    let command = try runner.startOnTerminal("login", Self.email)
    for typed in ["slip", Self.password] {
      try command.expect("Password: ")
      try command.send(typed + "\n")
    }
    try command.wait().requireSuccess()
  }

  private static let (email, password) = ("ada@example.org", "Analytical-Engine-1843")

  private func register(in runner: CommandRunner) throws {
    try runner.succeed(
      "user", "add", Self.email, "--name", "Ada", "--password-file", "-", input: Self.password)
  }

  private func login(_ runner: CommandRunner, _ password: String, _ flags: String...) throws -> Outcome {
    try runner.run(
      ["login", Self.email, "--password-file", "-", "--json"] + flags, input: Data(password.utf8))
  }
}
