// SPDX-License-Identifier: LGPL-2.1-or-later
//
// Legacy virtio PCI devices, each backed by a stream socket that Bochs has
// inherited:
//
//   virtio: type=9p, name=TAG, fd=N    a 9P server is at the other end
//   virtio: type=port, name=NAME, fd=N a serial port, with that name
//
// A 9P request is answered before the instruction that made it ends, so a slow
// server takes no emulated time. The devices cannot be saved and restored.

#define BX_PLUGGABLE

#include "iodev.h"

#if BX_SUPPORT_PCI

#include "pci.h"

#include <errno.h>
#include <sys/socket.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#define LOG_THIS this->

namespace {

enum {
  REG_DEVICE_FEATURES = 0,
  REG_DRIVER_FEATURES = 4,
  REG_QUEUE_PAGE = 8,
  REG_QUEUE_SIZE = 12,
  REG_QUEUE_SELECT = 14,
  REG_QUEUE_NOTIFY = 16,
  REG_STATUS = 18,
  REG_ISR = 19,
  REG_CONFIG = 20,
  REG_END = 64
};

const unsigned QUEUE_SIZE = 256;
const unsigned FIRST_SLOT = 8; // Clear of those that "pci: slotN" assigns.
const size_t LARGEST_MESSAGE = 4 << 20;

// Little-endian, as both virtio's rings on x86 and 9P are.
Bit64u decode(const std::string &bytes, size_t offset, unsigned size)
{
  Bit64u value = 0;
  for (unsigned i = 0; i < size && offset + i < bytes.size(); i++)
    value |= Bit64u(Bit8u(bytes[offset + i])) << (8 * i);
  return value;
}

std::string encode(Bit64u value, unsigned size)
{
  std::string bytes;
  for (unsigned i = 0; i < size; i++)
    bytes += char(value >> (8 * i));
  return bytes;
}

std::string read_memory(bx_phy_address address, size_t size)
{
  std::string bytes(size, '\0');
  DEV_MEM_READ_PHYSICAL_DMA(address, size, (Bit8u *) &bytes[0]);
  return bytes;
}

void write_memory(bx_phy_address address, std::string bytes)
{
  DEV_MEM_WRITE_PHYSICAL_DMA(address, bytes.size(), (Bit8u *) &bytes[0]);
}

// One chain of descriptors.
struct request_t {
  Bit16u head;
  std::string from_driver;
  std::vector<std::pair<bx_phy_address, Bit32u> > buffers; // For the answer.
  size_t room;                                             // In all of them.
};

// A split virtqueue whose requests are answered in order.
class virtqueue_c {
public:
  Bit32u page = 0;

  bool empty() const
  {
    return page == 0 || decode(read_memory(available() + 2, 2), 0, 2) == next;
  }

  request_t front() const
  {
    enum { NEXT = 1, WRITE = 2 };
    request_t request = {};
    request.head = decode(read_memory(available() + 4 + 2 * (next % QUEUE_SIZE), 2), 0, 2);
    unsigned index = request.head;
    for (unsigned n = 0; n < QUEUE_SIZE && index < QUEUE_SIZE; n++) {
      const std::string descriptor = read_memory(descriptors() + 16 * index, 16);
      const bx_phy_address address = decode(descriptor, 0, 8);
      const Bit32u size = decode(descriptor, 8, 4);
      const unsigned flags = decode(descriptor, 12, 2);
      if (flags & WRITE) {
        request.buffers.emplace_back(address, size);
        request.room += size;
      } else if (request.from_driver.size() + size <= LARGEST_MESSAGE) {
        request.from_driver += read_memory(address, size);
      }
      index = (flags & NEXT) ? decode(descriptor, 14, 2) : QUEUE_SIZE;
    }
    return request;
  }

  // `request` is front(). What does not fit of `answer` is dropped.
  void pop(const request_t &request, const std::string &answer)
  {
    size_t done = 0;
    for (const auto &buffer : request.buffers) {
      const std::string part = answer.substr(done, buffer.second);
      write_memory(buffer.first, part);
      done += part.size();
    }
    write_memory(used() + 4 + 8 * (next % QUEUE_SIZE), encode(request.head, 4) + encode(done, 4));
    write_memory(used() + 2, encode(++next, 2));
  }

private:
  bx_phy_address descriptors() const { return bx_phy_address(page) << 12; }
  bx_phy_address available() const { return descriptors() + 16 * QUEUE_SIZE; }
  bx_phy_address used() const
  {
    return (available() + 6 + 2 * QUEUE_SIZE + 0xfff) & ~bx_phy_address(0xfff);
  }

  Bit16u next = 0;
};

// The registers, queues and socket that both kinds of device have.
class virtio_device_c : public bx_pci_device_c {
public:
  virtio_device_c(Bit16u type, Bit32u features, const std::string &config, unsigned queues, int fd)
    : queue(queues), fd(fd), type(type), features(features), config(config)
  {
    put("virtio", "VIRTIO");
  }

  virtual void plug(unsigned slot)
  {
    devfunc = BX_PCI_DEVICE(slot, 0);
    if (!DEV_register_pci_handlers(this, &devfunc, "virtio", "Virtio device"))
      BX_PANIC(("PCI slot %u is taken", slot));
    memset(pci_conf, 0, sizeof(pci_conf));
    init_pci_conf(0x1af4, type == 9 ? 0x1009 : 0x1003, 0, 0x078000, 0, BX_PCI_INTA);
    // A legacy driver finds the kind of device in the subsystem's ID.
    memcpy(&pci_conf[0x2c], (encode(0x1af4, 2) + encode(type, 2)).data(), 4);
    memset(access_sizes, 1 | 2 | 4, sizeof(access_sizes));
    init_bar_io(0, REG_END, read_handler, write_handler, access_sizes);
  }

  void reset(unsigned) override
  {
    queue.assign(queue.size(), virtqueue_c());
    selected = status = 0;
    set_interrupt(false);
  }

  void pci_write_handler(Bit8u address, Bit32u value, unsigned) override
  {
    if (address == 0x04) pci_conf[address] = value & 0x05; // I/O, bus master
  }

protected:
  // The driver has added to a queue.
  virtual void notified() = 0;

  void answer(unsigned index, const request_t &request, const std::string &bytes)
  {
    queue[index].pop(request, bytes);
    set_interrupt(true);
  }

  void send_all(const std::string &bytes)
  {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t sent = send(fd, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) BX_FATAL(("cannot write to descriptor %d: %s", fd, strerror(errno)));
      if (sent > 0) done += sent;
    }
  }

  std::vector<virtqueue_c> queue;
  const int fd;

private:
  void set_interrupt(bool level)
  {
    interrupting = level;
    DEV_pci_set_irq(devfunc, pci_conf[0x3d], level);
  }

  static Bit32u read_handler(void *self, Bit32u address, unsigned size)
  {
    virtio_device_c *device = (virtio_device_c *) self;
    return device->read(address - device->pci_bar[0].addr, size);
  }

  static void write_handler(void *self, Bit32u address, Bit32u value, unsigned)
  {
    virtio_device_c *device = (virtio_device_c *) self;
    device->write(address - device->pci_bar[0].addr, value);
  }

  Bit32u read(unsigned offset, unsigned size)
  {
    switch (offset) {
      case REG_DEVICE_FEATURES:
        return features;
      case REG_QUEUE_PAGE:
        return selected < queue.size() ? queue[selected].page : 0;
      case REG_QUEUE_SIZE:
        return selected < queue.size() ? QUEUE_SIZE : 0;
      case REG_QUEUE_SELECT:
        return selected;
      case REG_STATUS:
        return status;
      case REG_ISR:
        if (!interrupting) return 0;
        set_interrupt(false);
        return 1;
      default:
        return offset < REG_CONFIG ? 0 : decode(config, offset - REG_CONFIG, size);
    }
  }

  void write(unsigned offset, Bit32u value)
  {
    switch (offset) {
      case REG_QUEUE_PAGE:
        if (selected < queue.size()) {
          queue[selected] = virtqueue_c();
          queue[selected].page = value;
        }
        break;
      case REG_QUEUE_SELECT:
        selected = value;
        break;
      case REG_QUEUE_NOTIFY:
        notified();
        break;
      case REG_STATUS:
        status = value;
        if (status == 0) reset(BX_RESET_SOFTWARE);
        break;
    }
  }

  const Bit16u type;
  const Bit32u features;
  const std::string config;
  Bit8u access_sizes[REG_END];
  Bit8u devfunc = 0;
  Bit16u selected = 0;
  Bit8u status = 0;
  bool interrupting = false;
};

class virtio_9p_c : public virtio_device_c {
public:
  virtio_9p_c(const std::string &tag, int fd)
    : virtio_device_c(9, FEATURE_MOUNT_TAG, encode(tag.size(), 2) + tag, 1, fd) {}

private:
  enum { FEATURE_MOUNT_TAG = 1 };

  std::string receive(size_t size)
  {
    std::string bytes(size, '\0');
    for (size_t done = 0; done < size;) {
      const ssize_t got = recv(fd, &bytes[done], size - done, 0);
      if (got == 0 || (got < 0 && errno != EINTR)) BX_FATAL(("the 9P server has gone"));
      if (got > 0) done += got;
    }
    return bytes;
  }

  void notified() override
  {
    while (!queue[0].empty()) {
      const request_t request = queue[0].front();
      send_all(request.from_driver);
      const std::string header = receive(4);
      const size_t size = decode(header, 0, 4);
      if (size < 4 || size > LARGEST_MESSAGE) BX_FATAL(("the 9P server's answer is malformed"));
      answer(0, request, header + receive(size - 4));
    }
  }
};

// A console device with one port, which is always open at our end.
class virtio_port_c : public virtio_device_c {
public:
  virtio_port_c(const std::string &name, int fd)
    : virtio_device_c(3, FEATURE_MULTIPORT, encode(0, 4) + encode(1, 4), 4, fd), name(name) {}

  void plug(unsigned slot) override
  {
    virtio_device_c::plug(slot);
    DEV_register_timer(this, poll_handler, POLL_USEC, true, true, "virtio");
  }

  void reset(unsigned type) override
  {
    virtio_device_c::reset(type);
    control.clear();
    open = false;
  }

private:
  enum { FEATURE_MULTIPORT = 2, POLL_USEC = 1000 };
  enum { RECEIVE, TRANSMIT, CONTROL_RECEIVE, CONTROL_TRANSMIT };
  enum { DEVICE_READY = 0, PORT_ADD = 1, PORT_READY = 3, PORT_OPEN = 6, PORT_NAME = 7 };

  static std::string message(Bit16u event) { return encode(0, 4) + encode(event, 2) + encode(1, 2); }

  static void poll_handler(void *self) { ((virtio_port_c *) self)->deliver_input(); }

  // The driver discards what arrives while nobody has the port open.
  void deliver_input()
  {
    char first;
    while (open && recv(fd, &first, 1, MSG_DONTWAIT | MSG_PEEK) > 0 && !queue[RECEIVE].empty()) {
      const request_t request = queue[RECEIVE].front();
      std::string bytes(std::min(request.room, LARGEST_MESSAGE), '\0');
      bytes.resize(std::max<ssize_t>(0, recv(fd, &bytes[0], bytes.size(), MSG_DONTWAIT)));
      answer(RECEIVE, request, bytes);
    }
  }

  void notified() override
  {
    while (!queue[TRANSMIT].empty()) {
      const request_t request = queue[TRANSMIT].front();
      send_all(request.from_driver);
      answer(TRANSMIT, request, "");
    }
    while (!queue[CONTROL_TRANSMIT].empty()) {
      const request_t request = queue[CONTROL_TRANSMIT].front();
      switch (decode(request.from_driver, 4, 2)) {
        case DEVICE_READY:
          control.push_back(message(PORT_ADD));
          break;
        case PORT_READY:
          control.push_back(message(PORT_OPEN));
          control.push_back(message(PORT_NAME) + name);
          break;
        case PORT_OPEN:
          open = decode(request.from_driver, 6, 2) != 0;
          break;
      }
      answer(CONTROL_TRANSMIT, request, "");
    }
    while (!control.empty() && !queue[CONTROL_RECEIVE].empty()) {
      answer(CONTROL_RECEIVE, queue[CONTROL_RECEIVE].front(), control.front());
      control.pop_front();
    }
  }

  const std::string name;
  std::deque<std::string> control; // Waiting for a buffer of the driver's.
  bool open = false;
};

// The plugin, which owns the devices that the configuration has named.
class bx_virtio_c : public bx_devmodel_c {
public:
  bx_virtio_c() { put("virtio", "VIRTIO"); }

  void init() override
  {
    for (size_t i = 0; i < devices.size(); i++)
      devices[i]->plug(FIRST_SLOT + i);
  }

  void reset(unsigned type) override
  {
    for (const auto &device : devices)
      device->reset(type);
  }

  Bit32s parse(const char *context, int count, char *params[])
  {
    std::string type, name;
    int fd = -1;
    for (int i = 1; i < count; i++) {
      if (!strncmp(params[i], "type=", 5)) type = params[i] + 5;
      else if (!strncmp(params[i], "name=", 5)) name = params[i] + 5;
      else if (!strncmp(params[i], "fd=", 3)) fd = atoi(params[i] + 3);
      else BX_PANIC(("%s: virtio: unknown parameter '%s'", context, params[i]));
    }
    if ((type != "9p" && type != "port") || name.empty() || name.size() > REG_END - REG_CONFIG - 2 || fd < 0) {
      BX_PANIC(("%s: virtio needs type=9p or type=port, a short name and fd", context));
      return -1;
    }
    if (type == "9p")
      devices.emplace_back(new virtio_9p_c(name, fd));
    else
      devices.emplace_back(new virtio_port_c(name, fd));
    return 0;
  }

private:
  std::vector<std::unique_ptr<virtio_device_c> > devices;
};

bx_virtio_c *theVirtio = NULL;

Bit32s virtio_options_parser(const char *context, int count, char *params[])
{
  return theVirtio->parse(context, count, params);
}

} // namespace

PLUGIN_ENTRY_FOR_MODULE(virtio)
{
  if (mode == PLUGIN_INIT) {
    theVirtio = new bx_virtio_c();
    BX_REGISTER_DEVICE_DEVMODEL(plugin, type, theVirtio, "virtio");
    // A descriptor's number means nothing to another run, so none is saved.
    SIM->register_addon_option("virtio", virtio_options_parser, NULL);
  } else if (mode == PLUGIN_FINI) {
    SIM->unregister_addon_option("virtio");
    delete theVirtio;
  } else if (mode == PLUGIN_PROBE) {
    return (int)PLUGTYPE_OPTIONAL;
  }
  return 0;
}

#endif // BX_SUPPORT_PCI
