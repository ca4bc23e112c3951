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

  @Test(.enabled(if: geteuid() == 0, "only root can make a volume that belongs to root"))
  func aVolumeThatBelongsToRootHoldsAStore() throws {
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
}
