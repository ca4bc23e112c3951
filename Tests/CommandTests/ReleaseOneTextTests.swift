import Foundation
import TestSupport
import Testing

/// Release 1 normalised and trimmed text with Foundation. What it accepted must still match.
@Suite(.enabled(if: ReleaseOne.isAvailable, "\(ReleaseOne.absence)"))
struct ReleaseOneTextTests {
  /// Ligatures, wide and styled letters, Hangul, marks out of order, and characters of Unicode 15 and 16.
  static let awkward =
    "\u{FEFF}\u{FB01}\u{FF21}\u{1D400}\u{FDFA}\u{212B}\u{1E9B}\u{323}\u{AC00}\u{11A8}\u{3131}\u{314F}"
    + "\u{5AA}\u{F81}\u{FF76}\u{FF9E}\u{2F800}\u{1E030}\u{1CCD6}\u{A0}\u{130}"

  let current: CommandRunner
  let old: CommandRunner

  init() throws {
    current = try CommandRunner()
    old = try current.releaseOne()
  }

  @Test func itsPassphraseOpens() throws {
    try old.succeed("init", "--passphrase", "--passphrase-file", "-", input: Self.awkward)
    try current.succeed("ls", "--passphrase-file", "-", input: Self.awkward)
  }

  @Test func itsKeysAndIndexTermsAreFound() throws {
    try old.succeed("init")
    try old.succeed("index", "add", "names", "--prefix", "k", "--field", "name")
    try old.succeed("put", "k" + Self.awkward, input: #"{"name":"\#(Self.awkward)"}"#)
    try current.succeed("get", "k" + Self.awkward)
    #expect(try current.succeed("find", "k", "--where", "name=" + Self.awkward, "--count").lines == ["1"])
    try current.succeed("verify")
  }

  @Test func aTableGivesTheSameKeysAndFields() throws {
    try old.succeed("init")
    try old.write("table.csv", "\u{200B} id\u{A0},\u{3000}\u{301}name\u{FEFF}\ne\u{301},Zoë\n")
    let documents = try [("old", old), ("current", current)].map { name, runner in
      try runner.succeed("import", "table.csv", "--key", name + "/{\u{2003}id\t}")
      return try current.succeed("get", name + "/\u{E9}").output
    }
    #expect(documents[0] == documents[1])
  }
}
