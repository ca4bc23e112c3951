import Foundation
import TestSupport
import Testing

/// A forgotten `--binary` must be pointed out, on the way in and on the way out.
@Suite struct BinaryFileTests {
  static let noise = Data((0..<1000).map { UInt8(truncatingIfNeeded: $0 * 7) })
  static let pdf = Data("%PDF-1.7\n%âãÏÓ\n".utf8) + noise

  let runner: CommandRunner

  init() throws { runner = try .withStore() }

  @Test(arguments: [
    ("PDF", pdf), ("PNG", Data([0x89, 0x50, 0x4E, 0x47]) + noise),
    ("JPEG", Data([0xFF, 0xD8, 0xFF]) + noise),
    ("GIF", Data("GIF89a".utf8) + noise), ("TIFF", Data([0x49, 0x49, 0x2A, 0]) + noise),
  ])
  func aKnownKindOfFileIsNamed(kind: String, content: Data) throws {
    let put = try runner.run(["put", "k"], input: content)
    #expect(put.status == 2 && put.errors.contains("--binary"), "\(put)")
    let imported = try runner.run(["import", "--key", "{id}"], input: content)
    for outcome in [put, imported] {
      #expect(outcome.errors.contains("it is a \(kind)") && !outcome.errors.contains("damaged"), "\(outcome)")
    }
    #expect(try runner.succeed("ls").lines == [])
  }

  @Test(arguments: [noise, Data([0x50, 0x4B, 3, 4]) + noise, Data("Dear Ada,".utf8)])
  func putOfAnyOtherFileAdvisesBinary(content: Data) throws {
    let outcome = try runner.run(["put", "k"], input: content)
    #expect(outcome.status == 2 && outcome.errors.contains("add --binary"), "\(outcome)")
  }

  @Test func getWarnsOfBase64AndStillWritesTheDocument() throws {
    try runner.run(["put", "scan", "--binary"], input: Self.pdf).requireSuccess()
    let document = Data("\"\(Self.pdf.base64EncodedString())\"".utf8)
    #expect(try runner.succeed("get", "scan", "-o", "scan.pdf").errors.contains("again with --binary"))
    #expect(try Data(contentsOf: runner.scratch["scan.pdf"]) == document)
    let piped = try runner.succeed("get", "scan", "--json")
    #expect(piped.output == document && piped.errorCode == "base64_written")

    try runner.run(["put", "encoded"], input: JSONEncoder().encode(Self.pdf)).requireSuccess()
    #expect(try runner.succeed("get", "encoded", "-o", "other.pdf").errors.contains("--binary"))
  }

  @Test func getIsQuietWhereJSONWasMeant() throws {
    try runner.run(["put", "scan", "--binary"], input: Self.pdf).requireSuccess()
    try runner.succeed("put", "word", input: #""Leah""#)
    try runner.succeed("put", "prose", input: "\"\(String(repeating: "Slept well. ", count: 40))\"")
    for line in ["scan -o a.JSON", "scan --binary -o b.pdf", "word", "word -o c.txt", "prose", "prose -o d"] {
      let outcome = try runner.run(["get"] + line.split(separator: " ").map(String.init))
      #expect(outcome.status == 0 && outcome.errors == "", "\(line): \(outcome)")
    }
  }
}
