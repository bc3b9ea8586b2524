"""`lego-sorter bench lighting`: group the objects of rendered frames, under drawn light."""
