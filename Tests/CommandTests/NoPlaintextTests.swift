import Foundation
import TestSupport
import Testing

/// Watches every byte that the binary passes to a write call, and every file name that it uses.
@Suite struct NoPlaintextTests {
  private static let key = "Patient/Wilhelmina-Quarrington"
  private static let value = "chronic-marmalade-deficiency"
  private static let passphrase = "seventeen-purple-armadillos"
  private static let masterKey = "thirty-two-bytes-of-master-key!!"

  private let search = MarkerSearch([key, "Wilhelmina-Quarrington", value, passphrase, masterKey])

  @Test func nothingThatIsWrittenHoldsAKeyAValueOrASecret() throws {
    let runner = try CommandRunner()
    let trace = try WriteTrace(runner)
    let document = #"{"note":"\#(Self.value)"}"#
    let large = #"["\#(String(repeating: Self.value, count: 200_000))"]"#
    let steps: [([String], String)] = [
      (["init", "--import-key", "-"], Self.masterKey), (["put", Self.key], document),
      (["put", Self.key], document),
      (["put", Self.key + "/large"], large), (["put", Self.key + "/photo", "--binary"], Self.value),
      (["history", "keep", Self.key, "--days", "1"], ""),
      (["hold", "add", Self.value, "--prefix", Self.key + "/scan"], ""),
      (["file", "put", Self.key + "/scan", "-", "--name", Self.value], large),
      (["put", Self.key + "/scan"], document),
      (["revert", Self.key + "/scan"], ""), (["get", Self.key], ""), (["ls", "--long"], ""),
      (["inspect", Self.key], ""),
      (["erase", Self.key + "/large", "--yes"], ""),
      (["key", "add", "passphrase", "--new-passphrase-file", "-"], Self.passphrase), (["rotate"], ""),
      (["verify"], ""),
      (["repair", "--rebuild-catalog", "--yes"], ""), (["rm", Self.key + "/photo"], ""),
      (["key", "forget", "--yes"], ""), (["key", "rm", "file", "--yes"], ""),
      (["get", Self.key, "--passphrase-file", "-"], Self.passphrase),
    ]
    var total = 0
    for (arguments, input) in steps {
      let written = try trace.run(arguments, input: input)
      total += written.count
      #expect(search.findings(in: written) == [], "\(arguments)")
    }
    #expect(total > large.utf8.count, "The trace must hold at least the sealed records")
    #expect(try search.findings(below: runner.scratch.url) == [])
  }

  @Test func theTraceDoesCatchPlainTextAndNames() throws {
    let runner = try CommandRunner.withStore()
    let trace = try WriteTrace(runner)
    try runner.succeed("put", "k", input: "\"\(Self.value)\"")
    let found = search.findings(in: try trace.run(["get", "k", "-o", Self.passphrase]))
    #expect(found == ["\(Self.value) (raw)", "\(Self.passphrase) (raw)"])
    #expect(try search.findings(below: runner.scratch.url).count == 2)
  }

  @Test(arguments: ["", "x", "xx"]) func theSearchSeesThroughEncodings(lead: String) throws {
    let text = lead + Self.value + "!"
    let hex = text.utf8.map { String(format: "%02x", $0) }.joined()
    let spellings = [
      Data(hex.utf8), Data(hex.uppercased().utf8), Data(text.utf8).base64EncodedData(),
      try #require(text.data(using: .utf16LittleEndian)), try #require(text.data(using: .utf16BigEndian)),
    ]
    for spelling in spellings { #expect(search.findings(in: spelling) != []) }
  }
}
