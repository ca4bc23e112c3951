import Foundation
import TestSupport
import Testing

@testable import secstore

@Suite struct ShellTests {
  @Test(arguments: [
    ("  get  a\t--me\r", ["get", "a", "--me"]),
    (#"a 'b "c' "d \" \n" e\ f ''"#, ["a", #"b "c"#, #"d " \n"#, "e f", ""]),
    ("\u{FEFF}ls $HOME a#b # c", ["ls", "$HOME", "a#b"]), ("'\u{301}é'", ["\u{301}é"]), ("", []),
  ])
  func linesSplitAsInSh(line: String, expected: [String]) throws {
    #expect(try words(inLine: Array(line.utf8)) == expected)
  }

  @Test func aScriptStopsAtItsFirstFailure() throws {
    let runner = try CommandRunner.withStore()
    try runner.write("one.json", "1")
    let outcome = try runner.run(
      "shell", input: "put 'a b' one.json\r\n\nsecstore ls\nget absent\nput c one.json\n")
    #expect(outcome.status == 3 && outcome.lines == ["a b"])
    #expect(try runner.run("shell", input: "ls").lines == ["a b"])
    for line in ["get 'a", "get a\0", "# CR alone\rls\r", "init", "shell", "ls --store other"] {
      #expect(try runner.run("shell", input: line).status == 2, "\(line)")
    }
  }

  @Test func thePassphraseIsAskedOnceAndAgainAfterASuspension() throws {
    let runner = try CommandRunner()
    try runner.succeed("init", "--passphrase", "--passphrase-file", "-", input: "open sesame")
    let shell = try runner.startOnTerminal("shell")
    try shell.answer("Passphrase: ", "open sesame")
    try shell.answer("secstore> ", "put marker-of-a-key")
    try shell.answer("Ctrl-D", "\"stored\"\n\u{4}", ending: "")
    try shell.answer("secstore> ", "half a li\u{3}", ending: "")
    try shell.answer("secstore> ", "nonsense")
    try shell.expect("secstore> ")
    try shell.suspendAndContinue()
    try shell.answer("secstore (locked)> ", "get marker-of-a-key")
    try shell.answer("Passphrase: ", "open sesame")
    try shell.expect("\"stored\"")
    try shell.answer("secstore> ", "\u{4}", ending: "")
    #expect(try shell.wait().status == 0)
    #expect(
      try MarkerSearch(["marker-of-a-key"]).findings(below: runner.scratch.url) == [], "No history is kept")
  }

  @Test func withRelockASuspensionLocksTheSession() throws {
    let runner = try CommandRunner.withAda()
    try runner.succeed("login", "ada@example.org", "--password-file", "password")
    try runner.succeed("put", "note", "--me", input: "\"private\"")
    let shell = try runner.startOnTerminal("shell", "--relock", "0")
    try shell.answer("secstore (locked)> ", "get note --me")
    try shell.answer("finger): ", CommandRunner.password)
    try shell.expect("\"private\"")
    try shell.expect("secstore> ")
    try shell.suspendAndContinue()
    for (typed, refusal) in [
      ("wrong password\n", "Invalid email or password"), ("\n", "not available"), ("\u{3}", ""),
    ] {
      try shell.answer("secstore (locked)> ", "get note --user ada@example.org")
      try shell.answer("finger): ", typed, ending: "")
      if !refusal.isEmpty { try shell.expect(refusal) }
    }
    try shell.answer("secstore (locked)> ", "login ada@example.org --password-file password")
    try shell.answer("secstore> ", "logout")
    try shell.answer("secstore> ", "exit")
    #expect(try shell.wait().text.components(separatedBy: "\"private\"").count == 2)
    #expect(try runner.succeed("sessions", "--user", "ada@example.org").lines == [])
  }

  @Test func underJobControlAShortSuspensionAsksNothing() throws {
    let runner = try CommandRunner.withAda()
    let bash = try runner.launch(
      ["env", "PS1=bash: ", "HISTFILE=", "bash", "--norc", "-i"], input: .terminal)
    try bash.answer("bash: ", "secstore shell --relock 3600")
    try bash.answer("secstore> ", "login ada@example.org")
    try bash.answer("Password: ", CommandRunner.password)
    try bash.answer("secstore> ", "\u{1A}", ending: "")
    // In the background it stops again, without opening the key file.
    try bash.answer("Stopped", "bg; wait; echo stopped-$((1 + 1))")
    try bash.answer("stopped-2", "fg")
    try bash.answer("secstore> ", "whoami")
    try bash.expect("ada@example.org")
    try bash.answer("secstore> ", "lock")
    try bash.answer("secstore (locked)> ", "exit")
    try bash.answer("bash: ", "exit")
    #expect(try bash.wait().status == 0)
  }

  @Test(.enabled(if: geteuid() == 0, "reading the memory of a process that forbids dumps needs root"))
  func aSuspendedShellHoldsNoKey() throws {
    let runner = try CommandRunner()
    let key = "thirty-two-bytes-of-master-key!!"
    try runner.succeed("init", "--import-key", "-", input: key)
    let shell = try runner.startOnTerminal("shell")
    try shell.answer("secstore> ", "status")
    try shell.expect("secstore> ")
    let search = MarkerSearch([key])
    #expect(
      try search.findings(in: shell.writableMemory()) != [], "The search must find the key while it is in use"
    )
    try shell.suspendAndContinue { try #expect(search.findings(in: shell.writableMemory()) == []) }
  }
}

extension RunningCommand {
  func answer(_ prompt: String, _ text: String, ending: String = "\n") throws {
    try expect(prompt)
    try send(text + ending)
  }

  fileprivate func suspendAndContinue(meanwhile: () throws -> Void = {}) throws {
    try send("\u{1A}")
    try waitUntil("it is stopped") {
      try String(contentsOfFile: "/proc/\(id)/stat", encoding: .utf8).contains(") T ")
    }
    try meanwhile()
    signal(SIGCONT)
  }

  fileprivate func writableMemory() throws -> Data {
    let memory = try FileHandle(forReadingFrom: URL(filePath: "/proc/\(id)/mem"))
    let maps = try FileHandle(forReadingFrom: URL(filePath: "/proc/\(id)/maps")).readToEnd() ?? Data()
    return try String(decoding: maps, as: UTF8.self).split(separator: "\n").reduce(into: Data()) {
      all, line in
      let fields = line.split(separator: " ")
      let bounds = fields[0].split(separator: "-").compactMap { UInt64($0, radix: 16) }
      guard fields[1].hasPrefix("rw") else { return }
      try memory.seek(toOffset: bounds[0])
      all += try memory.read(upToCount: Int(bounds[1] - bounds[0])) ?? Data()
    }
  }
}
