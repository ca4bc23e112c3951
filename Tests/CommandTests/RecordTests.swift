import Foundation
import TestSupport
import Testing

@Suite struct RecordTests {
  let runner: CommandRunner

  init() throws { runner = try .withStore() }

  @Test(.enabled(if: Samples.areAvailable, "../shared/samples is absent"))
  func everyAcceptedJSONFileComesBackByteForByte() throws {
    let files = try FileManager.default.contentsOfDirectory(
      at: Samples.url("json-accept"), includingPropertiesForKeys: nil)
    #expect(files.count > 50)
    for file in files {
      try runner.succeed("put", file.lastPathComponent, file.path)
      #expect(
        try runner.succeed("get", file.lastPathComponent).output == Data(contentsOf: file),
        "\(file.lastPathComponent)")
    }
  }

  @Test func numbersAndDatesKeepTheirSpellingThroughARotation() throws {
    let document =
      #" [9007199254740993, 1.10, 1e400, -0, 123456789012345678901234567890, "2024-02-29T01:02:03.123456789Z"] "#
      + "\r\n"
    try runner.succeed("put", "k", input: document)
    #expect(try runner.succeed("get", "k").text == document)
    try runner.succeed("rotate")
    #expect(try runner.succeed("get", "k").text == document)
  }

  @Test func textThatIsNotJSONIsPlacedButNotQuotedOrStored() throws {
    try runner.write("bad.json", "{\n  \"diagnosis\": asthma\n}")
    let before = try runner.scratch.contents()
    let outcome = try runner.run("put", "k", "bad.json")
    #expect(outcome.status == 2)
    #expect(["bad.json", "line 2", "column 16"].allSatisfy(outcome.errors.contains), "\(outcome)")
    #expect(!outcome.errors.contains("asthma") && !outcome.errors.contains("diagnosis"))
    #expect(try runner.run("put", "k", input: "").status == 2)
    #expect(try runner.run("put", "k", "absent.json").status == 2)
    #expect(try runner.scratch.contents() == before)
  }

  @Test func putTakesFilesAsWindowsSavesThem() throws {
    let document = #"{"name":"Zoë €"}"#
    for (text, encoding) in [
      ("\u{FEFF}" + document, String.Encoding.utf8), (document, .utf16), (document, .windowsCP1252),
    ] {
      let outcome = try runner.run(["put", "k"], input: #require(text.data(using: encoding)))
      #expect(outcome.status == 0 && outcome.errors.contains("Windows-1252") == (encoding == .windowsCP1252))
      #expect(try runner.succeed("get", "k").output == Data(document.utf8))
    }
  }

  @Test(arguments: ["put k /dev/zero --binary", "put k < <(yes 1)", "erase --yes --keys-from /dev/zero"])
  func endlessInputIsRefused(line: String) throws {
    #expect(try runner.script("secstore --json " + line).status == 2)
  }

  @Test func binaryFilesAreBase64Strings() throws {
    let photo = Data((0..<1000).map { UInt8(truncatingIfNeeded: $0 * 7) })
    try runner.run(["put", "photo", "--binary"], input: photo).requireSuccess()
    #expect(try runner.succeed("get", "photo", "--binary").output == photo)
    #expect(try JSONDecoder().decode(Data.self, from: runner.succeed("get", "photo").output) == photo)
    try runner.succeed("put", "note", input: #"{"a":1}"#)
    #expect(try runner.run("get", "note", "--binary").status == 2)
  }

  @Test func ifRevisionStoresOnlyOverThatRevision() throws {
    let first = try runner.succeed("put", "k", "--if-revision", "0", "--json", input: "1").json()
    #expect(first["key"] as? String == "k")
    let revision = String(try #require(first["revision"] as? Int))
    #expect(try runner.run("put", "k", "--if-revision", "0", input: "2").status == 6)
    try runner.succeed("put", "k", "--if-revision", revision, input: "3")
    #expect(try runner.run("put", "k", "--if-revision", revision, input: "4").status == 6)
    #expect(try runner.succeed("get", "k").text == "3")
  }

  @Test func oddKeysAreEachTheirOwnRecord() throws {
    let keys = [
      "ключ", "👩‍⚕️", "a/b", "a:b", "a_b", "..", "../../out", "Key", "key", "-x",
      String(repeating: "k", count: 1024),
    ]
    for (number, key) in keys.enumerated() { try runner.succeed("put", "--", key, input: "\(number)") }
    for (number, key) in keys.enumerated() {
      #expect(try runner.succeed("get", "--", key).text == "\(number)")
    }
    #expect(try runner.succeed("ls").lines == keys.sorted { $0.utf8.lexicographicallyPrecedes($1.utf8) })
    #expect(
      try Set(FileManager.default.contentsOfDirectory(atPath: runner.scratch.url.path)) == ["store", "keys"])
    for key in ["", "a\nb", String(repeating: "k", count: 1025)] {
      #expect(try runner.run("put", key, input: "1").status == 2)
    }
  }

  @Test func bothSpellingsOfAnAccentAreOneRecord() throws {
    try runner.succeed("put", "caf\u{E9}", input: "1")
    try runner.succeed("put", "cafe\u{301}", input: "2")
    #expect(try runner.succeed("ls").output == Data("caf\u{E9}\n".utf8))
    #expect(try runner.succeed("get", "caf\u{E9}").text == "2")
  }

  @Test func lsPagesThroughAPrefix() throws {
    for key in ["a", "p/1", "p/2", "p/3", "q"] { try runner.succeed("put", key, input: "[1]") }
    #expect(try runner.succeed("ls", "p/", "--limit", "2").lines == ["p/1", "p/2"])
    #expect(try runner.succeed("ls", "p/", "--after", "p/2").lines == ["p/3"])
    #expect(try runner.succeed("ls", "--limit", "0").lines == [])
    let row = try runner.succeed("ls", "q", "--json").json()
    #expect(Set(row.keys) == ["key", "revision", "size", "modified", "file"])
    #expect(row["size"] as? Int == 3)
    #expect(try runner.scratch.contents(of: "store")[#require(row["file"] as? String)] != nil)
    #expect(try runner.succeed("ls", "q", "--long").text.contains(#require(row["modified"] as? String)))
  }

  @Test func rmRemovesAllOrNothing() throws {
    for key in ["a", "b"] { try runner.succeed("put", key, input: "1") }
    #expect(try runner.run("rm", "a", "absent").status == 3)
    #expect(try runner.succeed("ls").lines == ["a", "b"])
    try runner.succeed("rm", "a", "b", "a")
    #expect(try runner.run("get", "a").status == 3)
    #expect(try runner.succeed("ls").lines == [])
  }

  @Test func eraseAsksFirstAndTakesAListAsWindowsSavesIt() throws {
    for key in ["a", "b", "c é", "d"] { try runner.succeed("put", key, input: "1") }
    try runner.write("list", #require("b\r\n\r\n  \r\nc é".data(using: .utf16)))
    #expect(try runner.succeed("erase", "a", "--keys-from", "list", "--dry-run").lines == ["a", "b", "c é"])
    #expect(try runner.run("erase", "a", "--json").errorCode == "not_confirmed")
    #expect(try runner.run("erase", "a", "absent", "--yes").status == 3)
    #expect(try runner.run("erase", "a ", "--yes").errors.contains("Spaces"))
    #expect(try runner.run("erase", "--yes").status == 2)
    #expect(try runner.succeed("ls").lines.count == 4)
    let outcome = try runner.succeed("erase", "a", "--keys-from", "list", "--yes")
    #expect(outcome.errors.contains("backups"))
    #expect(try runner.succeed("ls").lines == ["d"])
  }

  @Test func readOnlyWritesNothing() throws {
    try runner.succeed("put", "k", input: "1")
    let before = try runner.scratch.contents()
    for line in ["get k", "ls", "status", "inspect k", "verify", "key ls"] {
      try runner.run(line.components(separatedBy: " ") + ["--read-only"]).requireSuccess()
    }
    for line in [
      "put k", "rm k", "erase k", "edit k", "rotate", "key add file", "destroy",
      "init --store new --key-file new.key",
    ] {
      #expect(
        try runner.run(line.components(separatedBy: " ") + ["--read-only", "--yes"], input: Data("2".utf8))
          .status == 2, "\(line)")
    }
    #expect(try runner.scratch.contents() == before)
  }
}
