import Foundation
import TestSupport
import Testing

@Suite struct ReadmeTests {
  @Test func itsCommandsRunInANewUsersHome() throws {
    let readme = try String(contentsOf: Samples.repository.appending(path: "README.md"), encoding: .utf8)
    let block = try #require(
      readme.components(separatedBy: "```").first { $0.hasPrefix("sh\nsecstore init") })
    var runner = try CommandRunner(unprivileged: true)
    runner.environment["SECSTORE_DIR"] = nil
    runner.environment["SECSTORE_KEY_FILE"] = nil
    let outcome = try runner.script("set -e\n" + block.dropFirst(3)).requireSuccess()
    #expect(outcome.text.contains(#"{"resourceType":"Patient","id":"7","name":"Ada"}"#))
  }

  @Test func itsDemonstrationRuns() throws {
    let script = Samples.repository.appending(path: "scripts/demo").path
    let outcome = try CommandRunner().script(#""$1" "$2""#, script, CommandRunner.binary.path)
      .requireSuccess()
    #expect(outcome.lines.contains("The same, byte for byte."))
  }
}
