import Foundation
import Primitives
import TestSupport
import Testing

struct OutputFileTests {
  let scratch: Scratch
  var path: String { scratch["out"].path }

  init() throws { scratch = try Scratch() }

  private func write(_ text: String, replacing: Bool, finishing: Bool = true) throws {
    let file = try OutputFile(path: path, replacing: replacing)
    try file.write(Bytes(text.utf8))
    if finishing { try file.finish() }
  }

  @Test func appearsWholeOrNotAtAll() throws {
    try write("half", replacing: false, finishing: false)
    #expect(try scratch.contents().isEmpty)
    try write("whole", replacing: false)
    try write("half", replacing: true, finishing: false)
    #expect(try scratch.contents() == ["out": Data("whole".utf8)])
    #expect(try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? Int == 0o600)
  }

  @Test func replacesOnlyWhenAsked() throws {
    let late = try OutputFile(path: path, replacing: false)
    try write("first", replacing: false)
    #expect(failure { try late.finish() }?.code == .alreadyExists)
    #expect(failure { try write("second", replacing: false) }?.code == .alreadyExists)
    try write("third", replacing: true)
    #expect(try Data(contentsOf: scratch["out"]) == Data("third".utf8))
  }

  @Test func writesIntoAPipeAndKeepsIt() throws {
    #expect(mkfifo(path, 0o600) == 0)
    let reader = FileHandle(fileDescriptor: open(path, O_RDWR), closeOnDealloc: true)
    try write("piped", replacing: true)
    #expect(try reader.read(upToCount: 5) == Data("piped".utf8))
  }
}
