import Formats
import Foundation

@testable import Sync

/// The lines of a change set; empty if none of the keys opens it.
func decrypt(_ file: Data, with keys: [BoxKeyPair]) throws -> String {
  let source = MemorySource(Bytes(file.dropFirst(Cover.length)))
  guard let age = try? AgeReader(from: source, name: "", key: .identities(keys)) else { return "" }
  var (text, buffer) = (Bytes(), Bytes(repeating: 0, count: 1 << 16))
  while case let count = try buffer.withUnsafeMutableBytes(age.read), count > 0 { text += buffer[..<count] }
  return String(decoding: text, as: UTF8.self)
}

extension Folder {
  /// Adds what a faulty device might: its next change set, properly signed, holding any lines.
  func addChangeSet(_ lines: String, from sender: Device, to receiver: Device, after previous: Link? = nil)
    throws
  {
    let last = try sender.replicator.share(named: "home").sending.last
    let name = try file(last.number + 1, of: sender).lastPathComponent
    let directory = try Directory(url.path, on: LinuxFileSystem())
    try directory.remove(name)
    let writer = try ChangeSetWriter(
      to: directory.open(name, for: .creating), for: [receiver.identity],
      preamble: Preamble(isOneUser: false, revocations: []))
    try writer.write(Bytes(lines.utf8))
    _ = try writer.finish(
      number: last.number + 1, after: previous ?? last, isFull: false, keys: sender.keys(), share: "home")
  }
}

/// The two lines of one write. `owner` is JSON.
func changeLines(_ kind: String = "record", key: String, owner: String = "null", value: String = "1")
  -> String
{
  let device = String(repeating: "a", count: 16)
  let set = #"{"erasures":0,"seen":{"\#(device)":7},"versions":[["\#(device)",7,1,0,false]]}"#
  return """
    {"kind":"versions","of":"\(kind)","key":"\(key)","owner":\(owner),"value":\(set)}
    {"kind":"\(kind)","key":"\(key)","owner":\(owner),"revision":7,"modified":0,"value":\(value)}

    """
}
