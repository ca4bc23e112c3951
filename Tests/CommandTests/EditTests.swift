import Foundation
import TestSupport
import Testing

@Suite struct EditTests {
  /// A store with the record `k`, and a shell script as the editor.
  private func runner(editor: String) throws -> CommandRunner {
    var runner = try CommandRunner.withStore()
    try runner.succeed("put", "k", input: #"{"dose":1.10}"#)
    let script = try runner.write("editor", #"echo "$1" > edited; "# + editor)
    runner.environment["EDITOR"] = "sh \(script)"
    return runner
  }

  private func editedFile(_ runner: CommandRunner) throws -> URL {
    URL(filePath: try #require(runner.script("cat edited").lines.first))
  }

  private func isCleanedUp(_ runner: CommandRunner) throws -> Bool {
    try !FileManager.default.fileExists(atPath: editedFile(runner).deletingLastPathComponent().path)
  }

  @Test func thePlainTextIsPrivateInMemoryAndGoneAfterwards() throws {
    let runner = try runner(
      editor:
        #"stat -f -c %T "$1"; stat -c %a "$1" "$TMPDIR"; mkdir "$TMPDIR/undo"; cp "$1" "$1~"; sed -i s/1.10/2.20/ "$1""#
    )
    #expect(try runner.succeed("edit", "k").lines == ["tmpfs", "600", "700"])
    #expect(try runner.succeed("get", "k").text == #"{"dose":2.20}"#)
    #expect(try isCleanedUp(runner))
  }

  @Test(arguments: [("true", 0), (#"echo >> "$1""#, 0), (#"echo 2 > "$1"; exit 1"#, 1)])
  func noChangeOrAFailedEditorStoresNothing(editor: String, status: Int32) throws {
    let runner = try runner(editor: editor)
    let before = try runner.succeed("ls", "--json").text
    #expect(try runner.run("edit", "k").status == status)
    #expect(try runner.succeed("ls", "--json").text == before)
    #expect(try isCleanedUp(runner))
  }

  @Test(arguments: [
    (#"echo '{"dose":' > "$1""#, 2, #"{"dose":1.10}"#),
    (#"printf 7 | secstore put k; echo '{"dose":3}' > "$1""#, 6, "7"),
  ])
  func anEditThatCannotBeStoredIsKept(editor: String, status: Int32, stored: String) throws {
    let runner = try runner(editor: editor)
    let outcome = try runner.run("edit", "k")
    let file = try editedFile(runner)
    defer { try? FileManager.default.removeItem(at: file.deletingLastPathComponent()) }
    #expect(outcome.status == status && outcome.errors.contains(file.path), "\(outcome)")
    #expect(try String(contentsOf: file, encoding: .utf8).hasPrefix(#"{"dose":"#))
    #expect(try runner.succeed("get", "k").text == stored)
  }

  @Test func onATerminalBrokenJSONGoesBackToTheEditor() throws {
    let runner = try runner(
      editor: #"if grep -q dose "$1"; then printf '[4' > "$1"; else printf ']' >> "$1"; fi"#)
    let command = try runner.startOnTerminal("edit", "k")
    #expect(try command.expect("[Y/n] ").contains("column 3"))
    try command.send("\n")
    #expect(try command.wait().status == 0)
    #expect(try runner.succeed("get", "k").text == "[4]")
    #expect(try isCleanedUp(runner))
  }

  @Test func beingToldToEndLeavesNoPlainText() throws {
    let runner = try runner(editor: "echo editing; exec cat")
    let command = try runner.start("edit", "k")
    try command.expect("editing")
    command.signal(SIGTERM)
    #expect(try command.wait().status == 128 + SIGTERM)
    #expect(try isCleanedUp(runner))
  }

  @Test func anAbsentRecordIsNotFound() throws {
    #expect(try runner(editor: "true").run("edit", "absent").status == 3)
  }

  @Test func vimIsToldToKeepNoFilesOfItsOwn() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("put", "k", input: "1")
    try runner.write("vim", "#!/bin/sh\nprintf '%s ' \"$@\" > arguments\n")
    let outcome = try runner.script(#"chmod +x vim; EDITOR="$PWD/vim" secstore edit k; cat arguments"#)
    #expect(outcome.text.contains("-n -i NONE -c set nobackup nowritebackup noundofile"), "\(outcome)")
  }
}
