import TestSupport
import Testing

/// Each script, in the shell that it is for.
@Suite struct CompletionTests {
  private static let cases = [
    ("secstore rot", "rotate"), ("secstore --store get key fo", "forget"),
    ("secstore key add pas", "passphrase"),
    ("secstore ls some --lim", "--limit"), ("secstore put --read-o", "--read-only"),
  ]

  @Test(arguments: cases) func bash(line: String, completion: String) throws {
    let script = """
      source <(secstore completions bash)
      COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _secstore; echo "${COMPREPLY[*]}"
      """
    #expect(try CommandRunner().script(script, line).lines == [completion])
  }

  @Test(arguments: cases) func fish(line: String, completion: String) throws {
    let script = #"fish --no-config -c 'secstore completions fish | source; complete -C $argv[1]' "$1""#
    #expect(try CommandRunner().script(script, line).lines == [completion])
  }

  @Test func zsh() throws {
    let runner = try CommandRunner()
    try runner.script("mkdir functions; secstore completions zsh > functions/_secstore").requireSuccess()
    try runner.write("patient.json", "{}")
    let shell = try runner.launch(["zsh", "-f"], input: .terminal)
    try shell.send(
      #"fpath=(~/functions $fpath); autoload compinit; compinit -uD; secstore() { echo "<$*>" }; secstore ready"#
        + "\n")
    try shell.expect("<ready>")
    for (line, completion) in Self.cases + [("secstore put k pat", "patient.json")] {
      try shell.send(line + "\t\n")
      try shell.expect(completion + ">")
    }
    try shell.send("exit\n")
    #expect(try shell.wait().status == 0)
  }
}
