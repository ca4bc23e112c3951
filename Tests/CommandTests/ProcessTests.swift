import Foundation
import TestSupport
import Testing

/// How the command behaves among pipes, files, signals and terminals.
@Suite struct ProcessTests {
  let runner: CommandRunner

  init() throws {
    runner = try .withStore()
    try runner.succeed("put", "k", input: "[1]")
  }

  @Test func aClosedPipeEndsItQuietly() throws {
    try runner.run(["put", "big", "--binary"], input: Data(count: 300_000)).requireSuccess()
    let outcome = try runner.script(#"secstore get big | head -c 1; echo " ${PIPESTATUS[0]}""#)
    #expect(outcome.text == "\" 141\n")
    #expect(outcome.errors == "")
  }

  @Test(arguments: ["> /dev/full", ">&-"])
  func aFailedWriteToStdoutIsAFailure(redirection: String) throws {
    let outcome = try runner.script("secstore get k \(redirection)")
    #expect(outcome.status == 1)
    #expect(outcome.errors.contains("standard output"))
    try runner.succeed("verify")
  }

  @Test func anOutputFileIsPrivateAndReplacedOnlyByForce() throws {
    #expect(try runner.script("umask 0; secstore get k -o out && stat -c %a out").text == "600\n")
    try runner.succeed("put", "k", input: "[2]")
    #expect(try runner.run("get", "k", "-o", "out").status == 6)
    #expect(try runner.run("get", "absent", "-o", "out", "--force").status == 3)
    #expect(try runner.script("cat out").text == "[1]")
    try runner.succeed("get", "k", "-o", "out", "--force")
    #expect(try runner.script("cat out; ls -A").text == "[2]keys\nout\nstore\n")
  }

  @Test(arguments: [
    "keys/store.key", "link-to-key", "store/store.json", "store/new", "link-to-store/catalog/head",
  ])
  func anOutputFileNeverLandsOnTheKeyOrInTheStore(path: String) throws {
    try runner.script("ln -s keys/store.key link-to-key; ln -s store link-to-store").requireSuccess()
    let before = try runner.scratch.contents()
    #expect(try runner.run("get", "k", "-o", path, "--force").status == 2)
    #expect(try runner.scratch.contents() == before)
  }

  @Test func aTildeThatNoShellExpandedIsTheHomeDirectory() throws {
    try runner.script("cd keys; secstore get k --store=~/store --output=~/out && secstore put j '~/out'")
      .requireSuccess()
    #expect(try runner.scratch.contents()["out"] == Data("[1]".utf8))
  }

  @Test func longWorkShowsProgressOnATerminalOnly() throws {
    var slow = runner
    slow.wrapper = ["strace", "-f", "-o", "/dev/null", "-e", "inject=fdatasync:delay_exit=400000:when=1"]
    #expect(try slow.startOnTerminal("rotate").wait().text.contains("\rRe-encrypting: "))
    #expect(try !slow.succeed("rotate").errors.contains("Re-encrypting"))
  }

  @Test func ctrlCEndsAWaitForAStalledPipe() throws {
    try runner.script("mkfifo stalled").requireSuccess()
    try runner.run(["put", "big", "--binary"], input: Data(count: 300_000)).requireSuccess()
    let command = try runner.launch(["bash", "-c", "exec secstore get big 1<> stalled"], input: .pipe)
    try runner.script("head -c 1 stalled").requireSuccess()
    command.signal(SIGINT)
    #expect(try command.wait().status == 128 + SIGINT)
  }

  @Test(arguments: [SIGINT, SIGTERM, SIGHUP])
  func aSignalWhileReadingStdinChangesNothing(signal: Int32) throws {
    let before = try runner.scratch.contents()
    let command = try runner.start("put", "k")
    try command.send("[2")
    try command.waitUntilInputIsRead()
    command.signal(signal)
    let outcome = try command.wait()
    #expect(outcome.status == 128 + signal)
    #expect(outcome.errors.contains("interrupted"))
    #expect(try runner.scratch.contents() == before)
  }

  @Test func aCrashLeavesNoCoreAndNoReport() throws {
    var crashing = runner
    crashing.environment["SWIFT_BACKTRACE"] = "enable=yes"
    let command = try crashing.start("put", "k")
    try command.send("[")
    try command.waitUntilInputIsRead()
    let limits = try runner.script("grep 'core file' /proc/\(command.id)/limits").text
    #expect(limits.split(separator: " ").filter { $0 == "0" }.count == 2)
    command.signal(SIGSEGV)
    let outcome = try command.wait()
    #expect(outcome.status == 128 + SIGSEGV)
    #expect(outcome.errors == "")
  }

  @Test func storedTextCannotSteerATerminal() throws {
    let document = "{\"a\":\r\n\"\u{9B}2J\u{202E}\u{7F}é\"}"
    try runner.succeed("put", "x\u{202E}y", input: document)
    #expect(
      try runner.startOnTerminal("get", "x\u{202E}y").wait().text
        == "{\"a\":\r\n\"\\u009b2J\\u202e\\u007fé\"}\r\n")
    #expect(try runner.startOnTerminal("ls", "x").wait().text == "x\\u202ey\r\n")
    #expect(try runner.succeed("get", "x\u{202E}y").text == document)
    #expect(try runner.succeed("ls", "x").text == "x\u{202E}y\n")

    try runner.succeed("put", "photo", "--binary", input: "\u{1B}[2J")
    let refusal = try runner.startOnTerminal("get", "photo", "--binary").wait()
    #expect(refusal.status == 2 && !refusal.text.contains("\u{1B}"))
  }

  @Test func colourIsForTerminalsWithoutNoColor() throws {
    var colourful = runner
    colourful.environment["NO_COLOR"] = nil
    #expect(try colourful.startOnTerminal("get", "absent").wait().text.contains("\u{1B}[1;31merror:"))
    #expect(try !colourful.run("get", "absent").errors.contains("\u{1B}"))
    #expect(try runner.startOnTerminal("get", "absent").wait().text.hasPrefix("secstore: error: "))
  }

  @Test(arguments: [("yes\n", 0), ("Y\n", 0), ("\n", 2), ("no\n", 2), ("\u{4}", 2), ("\u{3}", 130)])
  func whatCannotBeUndoneIsAskedAbout(answer: String, status: Int32) throws {
    let command = try runner.startOnTerminal("erase", "k")
    try command.expect("[y/N] ")
    try command.send(answer)
    #expect(try command.wait().status == status)
    #expect(try runner.succeed("ls").lines == (status == 0 ? [] : ["k"]))
  }

  @Test(arguments: [
    ["put", "k", "pipe"], ["import", "pipe"], ["init", "--store", "new", "--import-key", "pipe"],
  ])
  func ctrlCEndsAWaitForANamedPipeThatNobodyWrites(words: [String]) throws {
    try runner.script("mkfifo pipe").requireSuccess()
    let command = try runner.launch(
      ["strace", "-D", "-o", "calls", "-P", "pipe", "secstore"] + words, input: .pipe)
    try command.waitUntil("it opens the pipe") { try runner.script("cat calls").text.contains("open") }
    command.signal(SIGINT)
    let outcome = try command.wait()
    #expect(outcome.status == 128 + SIGINT && outcome.errors.contains("interrupted"), "\(outcome)")
    #expect(try runner.succeed("get", "k").text == "[1]")
  }

  @Test func aChildsStatusIsKnownEvenIfTheCallerIgnoresSIGCHLD() throws {
    var ignoring = runner
    ignoring.wrapper = ["env", "--ignore-signal=CHLD"]
    ignoring.environment["EDITOR"] = "sed -i s/1/2/"
    try ignoring.succeed("edit", "k")
    #expect(try runner.succeed("get", "k").text == "[2]")
  }

  @Test(arguments: [
    "echo 2 | secstore put k --json", "secstore rotate --json",
    "echo Analytical-Engine-1843 | secstore user add a@example.org --name A --password-file -",
    #"age-keygen -o id; secstore backup b.age --recipient "$(age-keygen -y id)""#,
  ])
  func aChangeWhoseOutcomeCannotBePrintedSaysThatItWasMade(line: String) throws {
    let outcome = try runner.script("\(line) > /dev/full")
    #expect(outcome.status == 1 && outcome.errors.contains("did its work"), "\(outcome)")
  }
}
