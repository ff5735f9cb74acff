"""From one traveller's fixes to trips: outliers, stays and cutting."""
