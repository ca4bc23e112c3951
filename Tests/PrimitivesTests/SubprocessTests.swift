import Foundation
import Primitives
import TestSupport
import Testing

@Suite struct SubprocessTests {
  let shell = Subprocess("sh", providedBy: "dash", timeLimit: .seconds(120))

  @Test func passesMoreThanAPipeHoldsInBothDirections() throws {
    let input = Random.bytes(900_000)
    let outcome = try shell.run(["-c", "cat; echo oh >&2; exit 3"], input: input)
    #expect(outcome.output == input)
    #expect(outcome.status == 3)
    #expect(outcome.errors == "oh\n")
  }

  @Test func aToolThatIgnoresItsInputDoesNoHarm() throws {
    #expect(try shell.run(["-c", "exit 0"], input: Random.bytes(900_000)).status == 0)
  }

  @Test func aSignalIsNeverSuccess() throws { #expect(try shell.run(["-c", "kill -9 $$"]).status == 137) }

  @Test func aSlowToolIsStopped() throws {
    let sleep = Subprocess("sleep", providedBy: "coreutils", timeLimit: .milliseconds(50))
    #expect(failure { try sleep.run(["1000"]) }?.code == .toolTimedOut)
  }

  @Test func endlessOutputIsRefused() throws {
    #expect(failure { try shell.run(["-c", "exec yes"]) }?.code == .limitExceeded)
  }

  @Test func aMissingToolNamesItsPackage() throws {
    let tool = Subprocess("sh", providedBy: "dash", timeLimit: .seconds(1), environment: ["PATH": ".:bin:"])
    let error = failure { try tool.run([]) }
    #expect(error?.code == .toolMissing)
    #expect(error?.hint.contains("apt install dash") == true)
  }

  @Test func theToolGetsItsFilesAndNoOtherDescriptor() throws {
    let (source, target) = (try MemoryFile(holding: Bytes("given".utf8)), try MemoryFile())
    let script = "cat \(MemoryFile.path(at: 0)) > \(MemoryFile.path(at: 1)); cat; ls /proc/$$/fd"
    let outcome = try shell.run(["-c", script], secret: Secret("in\n"), files: [source, target])
    #expect(try outcome.output.matches(Secret("in\n0\n1\n2\n3\n4\n")))
    #expect(try target.read(upTo: 100) == Bytes("given".utf8))
  }

  @Test func aComplaintCannotDriveTheTerminal() throws {
    #expect(try shell.run(["-c", #"printf 'a\033[2Jb\nmore' >&2"#]).complaint == "a [2Jb")
  }

  @Test func toolsRunInAProgramThatIgnoresSIGCHLD() async {
    await #expect(processExitsWith: .success) {
      signal(SIGCHLD, SIG_IGN)
      let tests = SubprocessTests()
      try tests.passesMoreThanAPipeHoldsInBothDirections()
      try tests.aSignalIsNeverSuccess()
      try tests.aSlowToolIsStopped()
      try tests.theToolGetsItsFilesAndNoOtherDescriptor()
    }
  }

  @Test func aResultLongerThanExpectedIsNotCutShort() throws {
    #expect(failure { try MemoryFile(holding: [1, 2, 3]).read(upTo: 2) }?.code == .systemFailure)
  }
}
