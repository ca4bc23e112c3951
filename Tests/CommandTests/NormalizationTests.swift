import Foundation
import SecureStorage
import TestSupport
import Testing

/// Spellings that normalisers get wrong. The right forms are those of Unicode Standard Annex 15.
@Suite struct NormalizationTests {
  @Test func keysAreStoredInNFC() throws {
    let runner = try CommandRunner.withStore()
    for (given, stored) in [
      ("\u{1100}\u{1176}", "\u{1100}\u{1176}"), ("\u{1113}\u{1161}", "\u{1113}\u{1161}"),
      ("\u{1100}\u{1161}\u{11A7}", "\u{AC00}\u{11A7}"), ("\u{AC00}\u{11A8}", "\u{AC01}"),
      ("\u{5AA}\u{F81}", "\u{F71}\u{F80}\u{5AA}"), ("\u{FEFF}e\u{301}", "\u{FEFF}\u{E9}"),
    ] {
      let report = try runner.succeed("put", "k" + given, "--json", input: "1").json()
      #expect((report["key"] as? String).map { Array($0.utf8) } == Array(("k" + stored).utf8))
    }
  }

  @Test func differentTextsNeitherClashNorMatch() throws {
    let runner = try CommandRunner.withStore()
    try runner.succeed("index", "add", "names", "--prefix", "k", "--field", "name", "--unique")
    try runner.succeed("put", "k1", input: "{\"name\":\"\u{1100}\u{1176}\"}")
    try runner.succeed("put", "k2", input: "{\"name\":\"\u{AE4C}\"}")
    #expect(try runner.succeed("find", "k", "--where", "name=\u{AE4C}", "--count").lines == ["1"])
  }

  @Test func aPassphraseOpensInItsOtherSpellingsAlone() throws {
    let runner = try CommandRunner()
    try runner.succeed("init", "--passphrase", "--passphrase-file", "-", input: "\u{AC01}\u{AE4C}fi")
    try runner.succeed("ls", "--passphrase-file", "-", input: "\u{AC00}\u{11A8}\u{AE4C}\u{FB01}")
    let other = Data("\u{AC01}\u{1100}\u{1176}fi".utf8)
    #expect(try runner.run(["ls", "--passphrase-file", "-"], input: other).status == 4)
  }

  /// Unicode 16 composes these two; older tables leave them apart.
  private let recent = "k\u{105D2}\u{307}"

  @Test(arguments: ["rm", "erase"]) func aKeyStoredByOlderTablesStaysOneReachableRecord(removal: String)
    throws
  {
    let runner = try CommandRunner.withStore()
    let store = try SecureStore.open(at: runner.store, keyFile: runner.keyFile)
    _ = try store.opened().database.write { try $0.write(Bytes("1".utf8), to: Address(.record, key: recent)) }
    try store.close()
    #expect(try runner.succeed("get", recent).text == "1")
    try runner.succeed("put", recent, input: "2")
    #expect(try runner.succeed("ls").output == Data("\(recent)\n".utf8))

    let copy = ["--store", "copy", "--key-file", "keys/copy.key"]
    try runner.script(
      #"set -e; age-keygen -o id; secstore backup b.age --recipient "$(age-keygen -y id)"; secstore restore b.age --identity id \#(copy.joined(separator: " "))"#
    ).requireSuccess()
    #expect(try runner.run(["ls"] + copy).output == Data("\(recent)\n".utf8))
    try runner.succeed(removal, recent, "--yes")
    #expect(try runner.succeed("ls").lines == [])
  }

  /// Tables from Unicode 16 on stored the outlined letter as a plain one.
  @Test func secretsStoredByOtherTablesStillOpen() throws {
    let runner = try CommandRunner()
    let (stored, typed) = ("Analytical-Engine-1843", "\u{1CCD6}nalytical-Engine-1843")
    try SecureStore.create(
      at: runner.store, keyFile: runner.keyFile, slot: .passphrase(Secret(stored), cost: .cheapest)
    ).close()
    let opening = try runner.write("passphrase", typed)
    try runner.succeed(
      "user", "add", "a@example.org", "--name", "A", "--password-file", "-", "--passphrase-file", opening,
      input: stored)
    try runner.succeed(
      "login", "a@example.org", "--password-file", "-", "--passphrase-file", opening, input: typed)
  }
}
