-- Shelves that own books, and errands that go on after their step. Each checks the drawer's rules.
local pp = require("poolproof")

local function new(t, world, owner)
  world.open:add()
  return { closed = t:counter(), busy = t:counter(), books = t:counter(), errands = t:counter(),
    done = t:counter(), owner = owner, maker = t:this_thread().id }
end

local function drain(started, done)
  repeat
    local count = started:get()
    done:wait(count)
  until count == started:get()
end

local function use(t, object, body)
  object.busy:add()
  t:equal(object.closed:get(), 0, "closings before a use")
  if body then
    body()
  end
  t:equal(object.closed:get(), 0, "closings during a use")
  object.busy:add(-1)
end

local function close(t, object, world)
  drain(object.errands, object.done)
  t:equal({ object.closed:add(), object.busy:get(), object.books:get() }, { 1, 0, 0 })
  world.open:add(-1)
  if object.owner then
    t:equal(object.owner.closed:get(), 0, "closings of the owner")
    object.owner.books:add(-1)
  end
  if object.maker ~= t:this_thread().id then
    t:check(object.owner, "a shelf was closed by another thread than its maker")
    t:reached("closed by another thread")
  end
end

pp.model("lifetimes", {
  programs = { long = 100, races = 100 },
  states = { "closed by another thread", "alone", "errand", "closed while busy" },
  setup = {
    run = function(t)
      return { open = t:counter(), errands = t:counter(), done = t:counter(), steps = t:counter() }
    end,
  },
  settle = function(_, world)
    drain(world.errands, world.done)
  end,
  finish = function(t, world)
    t:equal(world.open:get(), 0, "objects left open")
  end,
  objects = {
    shelf = {
      close = function(t, shelf, world)
        if shelf.errands:get() > shelf.done:get() then
          t:reached("closed while busy")
        end
        close(t, shelf, world)
      end,
    },
    book = { close = close, passes = true },
  },
  operations = {
    shelf = {
      makes = "shelf",
      run = function(t, _, world)
        return new(t, world)
      end,
    },
    book = {
      makes = "book",
      owner = "shelf",
      draw = function(d)
        return { shelf = d:one("shelf", function(shelf)
          return shelf ~= d.errand
        end) }
      end,
      run = function(t, a, world)
        use(t, a.shelf)
        a.shelf.books:add()
        return new(t, world, a.shelf)
      end,
    },
    read = {
      draw = function(d)
        local book = d:one("book")
        return { book = book, shelf = book.shelf, body = d:steps({ inline = true }) }
      end,
      run = function(t, a, world)
        world.steps:add()
        use(t, a.shelf, function()
          use(t, a.book, a.body)
        end)
      end,
    },
    errand = {
      when = function(d)
        return d.runs <= 4
      end,
      draw = function(d)
        local shelf = d:one("shelf")
        local body = d:steps({ later = shelf, size = 2, errand = shelf })
        d:require(body)
        return { shelf = shelf, body = body }
      end,
      run = function(t, a, world)
        world.errands:add()
        a.shelf.errands:add()
        t:spawn(function()
          t:reached("errand")
          use(t, a.shelf, a.body)
          a.shelf.done:add()
          world.done:add()
        end)
      end,
    },
    audit = {
      when = function(d)
        return d.alone and d.runs <= 4
      end,
      run = function(t, _, world)
        local steps = world.steps:get()
        t:gate():wait(1e-4)
        t:equal({ world.steps:get(), world.done:get() }, { steps, world.errands:get() })
        t:reached("alone")
      end,
    },
  },
})
